# Changes nothing; its budget is always 0.
_target_: trs_cli.teachers.none.NoTeacher
