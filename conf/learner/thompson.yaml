_target_: trs_cli.learners.bandit.thompson.Thompson
discount: 0.999  # γ, the weight that old samples keep each round
ridge: 1.0  # λ
exploration: 0.1  # v, the scale of the posterior's deviation
