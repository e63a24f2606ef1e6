_target_: trs_cli.learners.mdp.restart_q_ucb.RestartQUCB
epoch: 1500
exploration: 0.05
