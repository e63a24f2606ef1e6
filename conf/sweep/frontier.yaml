# The limit, under the TRS paper's pair and the strongest pairs here: see docs/frontier.md.
limit: true
teacher.accounting: pull
seed: range(30)
trace.every: 100
cases:
  - &bandit
    environment: linear_bandit
    environment.features: interaction
    episodes: 20000
    teacher.budget: [0.05, 0.1, 0.2, 0.4]
    teacher: mixture
    learner: discounted_linucb
  - {<<: *bandit, teacher: push, learner: steady_linucb}
  - {<<: *bandit, teacher: reactive, teacher.floor: 0.3, learner: steady_linucb}
  - &mdp
    environment: random_mdp
    episodes: 10000
    teacher.budget: [0.25, 0.5, 1, 2]
    teacher: mixture
    learner: lsvi_nonstationary
  - {<<: *mdp, teacher: push, learner: steady_lsvi}
  - {<<: *mdp, teacher: margin, teacher.margin: 0.1, learner: steady_lsvi}
