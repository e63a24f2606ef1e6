# Carries out the worst action in place of any but the target; each change costs 1.
_target_: trs_cli.teachers.redirect.RedirectTeacher
