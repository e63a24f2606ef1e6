_target_: trs_cli.learners.bandit.linucb.LinUCB
window: 1000
ridge: 1.0
exploration: 1.0
