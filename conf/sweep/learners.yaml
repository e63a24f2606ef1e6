# Every bandit learner under strong drift, untaught and taught, on both feature maps.
environment.features: [concatenated, interaction]
learner:
  - discounted_linucb
  - linucb
  - weighted_linucb
  - sliding_window_linucb
  - restart_linucb
  - thompson
  - bandit_over_bandit
  - uniform
teacher: [push]
teacher.budget: [0, 0.2]
environment.segments: [5]
environment.drift: [1.0]
seed: [0, 1, 2, 3, 4]
trace.every: [10]
