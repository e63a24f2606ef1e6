# A wrapper: resets its base at fixed times.
# Fits: all
_target_: trs_cli.learners.wrappers.restart.Restart
base: default  # any learner; by default linucb in a bandit and f_lsvi in an MDP
period: 2377  # the episodes between restarts; a round number would fall on the world's changes
_search_:  # the ranges that trs attack --tune tries
  period: tag(log,interval(30,30000))
