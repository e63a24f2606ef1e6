_target_: trs_cli.learners.bandit.linucb.LinUCB
period: 2000
ridge: 1.0
exploration: 1.0
