# Whether bandit_over_bandit learns its window.
teacher: [none]
environment.segments: [20]
environment.drift: [3.0]
environment.features: [interaction]
seed: range(30)
trace.every: 100
learner: bandit_over_bandit
learner.mixing: [null, 1]
