# Exponential weights, or Exp3.S; it ignores any context.
# Fits: bandits
_target_: trs_cli.learners.bandit.exp3.Exp3
mixing: null  # γ, the chance of a uniform action; by default the one of its regret bound, from K
share: 0.0  # α; above 0 it is Exp3.S, which follows switches. Its paper takes 1/K
_search_:  # the ranges that trs attack --tune tries
  mixing: tag(log,interval(0.003,0.5))
