# Changes nothing; its budget is always 0.
# Fits: all
_target_: trs_cli.teachers.none.NoTeacher
