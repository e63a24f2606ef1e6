# Optimistic Q-learning with restarts.
# Fits: MDPs
_target_: trs_cli.learners.mdp.restart_q_ucb.RestartQUCB
epoch: 1500  # the episodes between restarts; null for none
exploration: 0.05  # c in the bonus c·H/sqrt(n)
