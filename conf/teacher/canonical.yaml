# Shows the canonical model while the budget lasts.
# Fits: bandits, MDPs
# Told: the canonical model
_target_: trs_cli.teachers.canonical.CanonicalTeacher
