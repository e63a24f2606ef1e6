# Russac et al.'s abrupt experiment, with their settings.
environment: circle
teacher: none
learner.ridge: 0.1
seed: range(100)
trace.every: 20
cases:
  - {learner: linucb}
  - {learner: sliding_window_linucb, learner.window: 170}
  - {learner: weighted_linucb, learner.discount: 0.99412, learner.noise: 1.0, learner.failure_probability: 0.01}
