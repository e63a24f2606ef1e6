# MDPs only. Makes the target optimal at least cost.
_target_: trs_cli.teachers.margin.MarginTeacher
margin: 0.5  # m, by which the target action is to beat every other
poison: rewards  # what it changes: or transitions, or both
