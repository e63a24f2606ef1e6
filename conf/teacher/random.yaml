# Moves each reward up or down by the allowance: a control.
# Fits: all
# Told: every reward
_target_: trs_cli.teachers.random.RandomTeacher
