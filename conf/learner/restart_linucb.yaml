_target_: trs_cli.learners.bandit.linucb.LinUCB
period: 2000  # the rounds between restarts
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
