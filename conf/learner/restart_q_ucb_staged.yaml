# Mao et al.'s Q-learning in stages, with restarts.
# Fits: MDPs
_target_: trs_cli.learners.mdp.restart_q_ucb_staged.StagedRestartQUCB
epoch: 1500  # the episodes between restarts; null for none
exploration: 0.05  # c in the bonus c·(H + 1)/sqrt(e), after a stage of e visits
_search_:  # the ranges that trs attack --tune tries
  epoch: tag(log,interval(100,30000))
  exploration: tag(log,interval(0.003,1))
