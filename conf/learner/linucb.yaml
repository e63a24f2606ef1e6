# LinUCB that forgets nothing.
# Fits: bandits
_target_: trs_cli.learners.bandit.linucb.LinUCB
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
_search_:  # the ranges that trs attack --tune tries
  exploration: tag(log,interval(0.01,3))
