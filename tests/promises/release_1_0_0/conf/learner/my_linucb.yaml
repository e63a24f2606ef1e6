_target_: trs_cli.learners.bandit.linucb.LinUCB
ridge: 1.0
exploration: 1.0
