# The TRS paper's teacher and learner beside push and steady_linucb, on Table 1's grid.
teacher: [none, mixture, push]
teacher.budget: [0.2]
learner: [discounted_linucb, steady_linucb]
environment.target_seed: [5]  # action 3, which none of these seeds' worlds prefers at the start
environment.segments: [1, 5, 20]
environment.drift: [0, 0.1, 0.3]
seed: [0, 1, 2, 3, 4]
trace.every: [10]
