# Linear Thompson sampling with a discount.
# Fits: bandits
_target_: trs_cli.learners.bandit.thompson.Thompson
discount: 0.999  # γ, the weight that old samples keep each round
ridge: 0.01  # λ; the prior's deviation, v/sqrt(λ), should cover the rewards
exploration: 0.1  # v, the reward's assumed deviation
_search_:  # the ranges that trs attack --tune tries
  discount: interval(0.9,0.9999)
  exploration: tag(log,interval(0.01,3))
