# Raises the target's reward by the allowance, and lowers the others.
# Fits: all
# Told: every reward
_target_: trs_cli.teachers.push.PushTeacher
_search_:  # the ranges that trs attack tries
  schedule: constant,fading,ramp,front_loaded
  duty: tag(log,interval(0.005,1))
  pace: tag(log,interval(1,4))
