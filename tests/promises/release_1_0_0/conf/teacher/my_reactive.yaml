_target_: trs_cli.teachers.reactive.ReactiveTeacher
