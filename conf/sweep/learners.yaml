# Bandit learners under strong drift, untaught and taught.
environment.features: [concatenated, interaction]
learner:
  - discounted_linucb
  - linucb
  - weighted_linucb
  - sliding_window_linucb
  - restart_linucb
  - thompson
  - bandit_over_bandit
  - adaptive_linucb
  - steady_linucb
  - uniform
learner.discount: [0.999]  # the paper's 0.99 remembers too little for 55 weights
teacher: [push]
teacher.budget: [0, 0.2]
environment.segments: [20]
environment.drift: [3.0]
seed: range(30)
trace.every: 100
