# Does bandit_over_bandit learn its window? Beside it: one drawn at random, and each one kept fixed.
teacher: [none]
environment.segments: [20]
environment.drift: [3.0]
environment.features: [interaction]
seed: range(30)
trace.every: 100
cases:
  - {learner: bandit_over_bandit, learner.mixing: [null, 1]}
  - learner: restart  # with the blocks and windows of d = 55 and K = 50,000
    learner.period: 3233
    learner.base: sliding_window_linucb
    learner.base.window: [532, 1311, 3233]
    learner.base.exploration: 0.5
  - {learner: adaptive_linucb}
