# Sarsa(λ) on tiles, greedy from optimistic values.
# Fits: simulators
_target_: trs_cli.learners.sarsa.Sarsa
tilings: 16
bins: 8  # of each tiling, along each dimension of the observation
step_size: 0.3  # α, shared among the tilings
trace_decay: 0.8  # λ
discount: 0.99  # γ
initial: null  # every value at the start; by default the most that an episode could earn, or 0 if that is more
_search_:  # the ranges that trs attack --tune tries
  step_size: tag(log,interval(0.03,1))
  bins: range(4,13)
