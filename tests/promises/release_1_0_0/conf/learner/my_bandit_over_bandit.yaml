_target_: trs_cli.learners.bandit.bandit_over_bandit.BanditOverBandit
ridge: 1.0
exploration: 0.5
