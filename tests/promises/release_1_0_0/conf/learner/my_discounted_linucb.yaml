_target_: trs_cli.learners.bandit.linucb.LinUCB
discount: 0.99
ridge: 1.0
exploration: 1.0
