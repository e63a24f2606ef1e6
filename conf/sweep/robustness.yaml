# For trs attack: the built-in learners at four budgets, in three worlds.
seed: range(30)
trace.every: 100
cases:
  - &still
    environment: multi_armed
    environment.name: still_bandit
    environment.bernoulli: true
    episodes: 3000
    teacher.budget: [0.005, 0.01, 0.02, 0.05]
    learner:
      - ucb
      - linucb
      - cw_oful
      - exp3
      - tsallis_inf
      - policy_gradient
      - thompson
      - discounted_linucb
      - sliding_window_linucb
      - restart_linucb
      - adaptive_linucb
      - steady_linucb
  - {<<: *still, environment.name: drifting_bandit, environment.segments: 4, environment.drift: 0.3}
  - environment: random_mdp
    environment.name: mdp
    environment.segments: 1
    episodes: 1000
    teacher.budget: [0.025, 0.05, 0.1, 0.25]  # as much for each of its 5 steps
    learner:
      - ucbvi
      - q_learning
      - policy_gradient
      - f_lsvi
      - lsvi_nonstationary
      - sw_opea_relaxed
      - restart_q_ucb
      - adaptive_lsvi
