_target_: trs_cli.teachers.none.NoTeacher
