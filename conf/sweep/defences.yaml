# Detection against false alarms, as a threshold is swept.
teacher: [none, push, reactive]
teacher.budget: 0.025  # at most 0.05 a round, once it has begun
teacher.accounting: pull
teacher.onset: 0.5
learner: adaptive_linucb
learner.threshold: [4, 6, 8, 12, 16, 32]
episodes: 20000
seed: range(40)
trace.every: 100
cases:
  - {environment.name: still, environment.segments: 1}
  - {environment.name: drifting, environment.segments: 5, environment.drift: 0.1}
