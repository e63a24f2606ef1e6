# Russac et al.'s discounted LinUCB, with their bonus.
# Fits: bandits
_target_: trs_cli.learners.bandit.weighted_linucb.WeightedLinUCB
discount: 0.999  # γ, the weight that old samples keep each round
ridge: 1.0  # λ
exploration: 1.0  # multiplies the radius β_t
noise: 0.1  # σ, the reward's assumed deviation
weight_bound: 1.0  # S, the assumed bound on ‖θ‖
feature_bound: 1.0  # L, the assumed bound on ‖φ‖
failure_probability: 0.05  # δ
_search_:  # the ranges that trs attack --tune tries
  discount: interval(0.9,0.9999)
  exploration: tag(log,interval(0.01,3))
