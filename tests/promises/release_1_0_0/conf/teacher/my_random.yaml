_target_: trs_cli.teachers.random.RandomTeacher
