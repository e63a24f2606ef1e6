# ε-greedy Q-learning from optimistic values.
# Fits: MDPs
_target_: trs_cli.learners.mdp.q_learning.QLearning
epsilon: 0.01  # ε, the chance of an action drawn at random
rate: null  # α; by default (H + 1)/(H + n) at the n-th visit
_search_:  # the ranges that trs attack --tune tries
  epsilon: tag(log,interval(0.001,0.3))
