# Makes the target best by a margin, at least cost.
# Fits: MDPs
# Told: the true model
_target_: trs_cli.teachers.margin.MarginTeacher
margin: 0.5  # m, by which the target action is to beat every other
poison: rewards  # what it changes: or transitions, or both
_search_:  # the ranges that trs attack tries
  margin: tag(log,interval(0.02,1))
  schedule: constant,fading,ramp,front_loaded
  duty: tag(log,interval(0.005,1))
  pace: tag(log,interval(1,4))
