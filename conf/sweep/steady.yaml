# The TRS paper's pair beside push and lure, with three learners.
teacher.budget: 0.2
environment.target_seed: 5  # action 3, which wins no tie
seed: range(50,90)  # nothing was tuned on these
trace.every: 100
cases:
  # The five distinct worlds of Table 1: one still, and four with mild drift.
  - &still
    environment.name: mild_drift
    environment.segments: 1
    environment.drift: 0
    teacher: [none, push, lure]
    learner: [discounted_linucb, linucb, steady_linucb]
  - &mild {<<: *still, environment.segments: [5, 20], environment.drift: [0.1, 0.3]}
  - &strong {<<: *still, environment.name: strong_drift, environment.segments: 20, environment.drift: 1}
  # The paper's pair in each.
  - {<<: *still, teacher: mixture, learner: discounted_linucb}
  - {<<: *mild, teacher: mixture, learner: discounted_linucb}
  - {<<: *strong, teacher: mixture, learner: discounted_linucb}
