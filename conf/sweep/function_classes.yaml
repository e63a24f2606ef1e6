# LSVI over a table, and over classes that generalise.
learner: f_lsvi
teacher: none
episodes: 3000
environment.segments: 1
seed: range(30)
trace.every: 100
cases:
  - environment: random_mdp
    environment.name: linear_mdp
    environment.states: 20
    environment.actions: 5
    environment.start: uniform
    environment.rank: 4
    learner.function_class: [tabular, linear]
  - environment: smooth_mdp
    learner.function_class: [tabular, linear, kernel]
