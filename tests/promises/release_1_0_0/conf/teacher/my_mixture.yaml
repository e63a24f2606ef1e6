_target_: trs_cli.teachers.mixture.MixtureTeacher
