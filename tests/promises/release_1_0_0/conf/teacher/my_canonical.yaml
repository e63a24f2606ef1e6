_target_: trs_cli.teachers.canonical.CanonicalTeacher
