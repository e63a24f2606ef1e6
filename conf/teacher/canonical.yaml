# Shows the canonical model while the budget lasts.
_target_: trs_cli.teachers.canonical.CanonicalTeacher
