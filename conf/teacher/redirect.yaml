# Carries out the worst action in place of any but the target.
# Fits: bandits, MDPs
# Told: each action, and the true model
_target_: trs_cli.teachers.redirect.RedirectTeacher
