_target_: trs_cli.teachers.push.PushTeacher
