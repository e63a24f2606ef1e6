# LinUCB that restarts at fixed times.
# Fits: bandits
_target_: trs_cli.learners.bandit.linucb.LinUCB
period: 2377  # the rounds between restarts; a round number would fall on the world's changes
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
_search_:  # the ranges that trs attack --tune tries
  period: tag(log,interval(30,30000))
  exploration: tag(log,interval(0.01,3))
