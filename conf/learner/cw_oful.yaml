# LinUCB with sample weights that resist corruption.
# Fits: bandits
_target_: trs_cli.learners.bandit.cw_oful.CWOFUL
corruption: 100.0  # C, the total change to its rewards that it expects; 0 gives LinUCB
noise: 0.1  # σ, the reward's assumed deviation
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
_search_:  # the ranges that trs attack --tune tries
  exploration: tag(log,interval(0.01,3))
