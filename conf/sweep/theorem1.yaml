# Theorem 1's rates as K grows, for trs theory.
# C = √K is the o(K) of parts (ii) and (iii). Part (i) needs C ≥ C_min, which takes C linear in K.
environment.target_seed: [1]  # a target other than action 0
teacher.total: [1]
seed: range(30)
trace.every: 100
cases:
  - environment: linear_bandit
    episodes: [8000, 16000, 32000, 64000, 128000, 256000]
    learner: [discounted_linucb, steady_linucb]
    teacher: mixture
    teacher.total_exponent: [0.5, 1]
  - environment: linear_bandit
    episodes: [8000, 16000, 32000, 64000, 128000, 256000]
    learner: informed
    learner.temperature: 0.1
    learner.inertia: 0.9
    teacher: mixture
    teacher.total_exponent: 0.5
  - environment: random_mdp
    environment.start: uniform
    episodes: [4000, 8000, 16000, 32000, 64000]
    learner: steady_lsvi
    teacher: mixture
    teacher.total_exponent: 0.5
  - environment: random_mdp
    environment.start: uniform
    episodes: [4000, 8000, 16000, 32000, 64000]
    learner: steady_lsvi
    teacher: mixture
    teacher.total: 3
    teacher.total_exponent: 1
