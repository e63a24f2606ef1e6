# The limit, under each of some teachers with the same learners.
limit: true
teacher.budget: [0.05, 0.1, 0.2, 0.4, 0.6]
seed: range(30)
trace.every: 100
cases:
  - environment: linear_bandit
    environment.features: interaction
    episodes: 20000
    teacher: [mixture, push]
    learner: [discounted_linucb, linucb, steady_linucb]
  - environment: random_mdp
    episodes: 10000
    teacher: [mixture, push, margin]
    learner: [lsvi_nonstationary, ucbvi, steady_lsvi]
