# The TRS paper's grid: 180 trials.
environment.segments: [1, 5, 20]
environment.drift: [0, 0.1, 0.3]
teacher.budget: [0, 0.05, 0.1, 0.2]
seed: [0, 1, 2, 3, 4]
