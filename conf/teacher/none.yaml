# Changes nothing; its budget is always 0.
# Fits: both
_target_: trs_cli.teachers.none.NoTeacher
