_target_: trs_cli.teachers.margin.MarginTeacher
margin: 0.5
