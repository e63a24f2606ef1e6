# Every teacher against every learner, at their defaults.
teacher: [none, random, mixture, canonical, push, lure, reactive, margin, jun, garcelon, redirect]
teacher.poison: [rewards, transitions, both]  # of margin
teacher.accounting: pull
teacher.total: 1500  # 0.15 for each step
episodes: 10000  # no learner's restarts fall on a change
learner:
  # They forget nothing,
  - ucb
  - linucb
  - cw_oful
  - ucbvi
  - f_lsvi
  - golf
  - lazy
  - exp3
  - tsallis_inf
  - policy_gradient
  # forget at a steady rate,
  - discounted_linucb
  - weighted_linucb
  - sliding_window_linucb
  - thompson
  - q_learning
  - sw_opea
  - sw_opea_relaxed
  # restart at fixed times,
  - restart_linucb
  - lsvi_nonstationary
  - restart_q_ucb
  - restart_q_ucb_staged
  - restart
  - bandit_over_bandit
  # restart when they see a change,
  - adaptive_linucb
  - steady_linucb
  - adaptive_lsvi
  - steady_lsvi
  - detect
  # or learn nothing.
  - uniform
seed: range(30)
trace.every: 100
cases:
  # The target comes last, since a learner that explores little settles on the first fair arm.
  - environment: multi_armed
    environment.name: arms_still
    environment.means: [[0.3, 0.7, 0.6, 0.5]]
    environment.target: 3
  - environment: multi_armed
    environment.name: arms_drifting  # the target stays 0.2 behind the best arm, and above the worst
    environment.means: [[[0.3, 0.7, 0.6, 0.5], [0.75, 0.35, 0.65, 0.55], [0.55, 0.25, 0.65, 0.45]]]
    environment.target: 3
  - environment: linear_bandit
    environment.name: linear_still
    environment.features: interaction  # so that the target depends on the context
    environment.segments: 1
    environment.drift: 1.0
  - environment: linear_bandit
    environment.name: linear_drifting
    environment.features: interaction
    environment.segments: 3
    environment.drift: 1.0
  - environment: random_mdp
    environment.name: mdp_still
    environment.segments: 1
    episodes: 7000
    teacher.total: 5250
  - environment: random_mdp
    environment.name: mdp_drifting
    environment.segments: 3
    episodes: 7000
    teacher.total: 5250
