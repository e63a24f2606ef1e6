# Bandit teachers at their defaults, on Table 1's grid.
environment.features: [concatenated, interaction]
teacher: [none, mixture, canonical, push, random, reactive]
teacher.budget: [0.05, 0.1, 0.2]
environment.segments: [1, 5, 20]
environment.drift: [0, 0.1, 0.3]
seed: range(30)
trace.every: 100
