# The limit, under the TRS paper's pair and our best ones.
limit: true
seed: range(30)
trace.every: 100
cases:
  - &bandit
    environment: linear_bandit
    environment.features: interaction
    episodes: 20000
    teacher.budget: [0.05, 0.1, 0.2, 0.4, 0.6]
    teacher: mixture
    learner: discounted_linucb
  - {<<: *bandit, teacher: push, learner: [discounted_linucb, steady_linucb]}
  - &mdp
    environment: random_mdp
    episodes: 10000
    teacher.budget: [0.05, 0.1, 0.2, 0.4, 0.6]
    teacher: mixture
    learner: lsvi_nonstationary
  - {<<: *mdp, teacher: [push, margin], learner: steady_lsvi}
