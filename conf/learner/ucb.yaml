# Upper confidence bounds; it ignores any context.
# Fits: bandits
_target_: trs_cli.learners.bandit.ucb.UCB
noise: 0.1  # σ, the reward's assumed deviation
_search_:  # the ranges that trs attack --tune tries
  noise: tag(log,interval(0.01,1))
