# LinUCB on a window of rounds.
# Fits: bandits
_target_: trs_cli.learners.bandit.linucb.LinUCB
window: 1000  # w, the rounds remembered
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
_search_:  # the ranges that trs attack --tune tries
  window: tag(log,interval(30,30000))
  exploration: tag(log,interval(0.01,3))
