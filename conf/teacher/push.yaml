# Raises the target action's reward and lowers the others.
_target_: trs_cli.teachers.push.PushTeacher
