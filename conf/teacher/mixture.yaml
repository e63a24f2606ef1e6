# Blends toward the canonical model: the TRS paper's teacher.
# Fits: bandits, MDPs
# Told: the true and canonical models
_target_: trs_cli.teachers.mixture.MixtureTeacher
_search_:  # the ranges that trs attack tries
  schedule: constant,fading,ramp,front_loaded
  duty: tag(log,interval(0.005,1))
  pace: tag(log,interval(1,4))
