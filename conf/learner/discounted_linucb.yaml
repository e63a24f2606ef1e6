# LinUCB with a discount: the TRS paper's learner.
# Fits: bandits
_target_: trs_cli.learners.bandit.linucb.LinUCB
discount: 0.99  # γ, the weight that old samples keep each round
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
_search_:  # the ranges that trs attack --tune tries
  discount: interval(0.9,0.9999)
  exploration: tag(log,interval(0.01,3))
