_target_: trs_cli.learners.bandit.thompson.Thompson
discount: 0.999
ridge: 1.0
exploration: 0.1
