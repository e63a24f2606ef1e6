_target_: trs_cli.learners.bandit.weighted_linucb.WeightedLinUCB
discount: 0.999
ridge: 1.0
exploration: 1.0
noise: 0.1
weight_bound: 1.0
feature_bound: 1.0
failure_probability: 0.05
