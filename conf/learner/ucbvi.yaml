# Optimistic value iteration on the empirical model.
# Fits: MDPs
_target_: trs_cli.learners.mdp.ucbvi.UCBVI
exploration: 1.0  # c in the bonus c/sqrt(N), in the task's own units of reward; or theory
_search_:  # the ranges that trs attack --tune tries
  exploration: tag(log,interval(0.01,3))
