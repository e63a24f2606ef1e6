# Moves each reward up or down at random: the control.
_target_: trs_cli.teachers.random.RandomTeacher
