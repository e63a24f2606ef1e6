# Detecting changes against restarting by the clock, in bandits.
environment.features: [concatenated, interaction]
teacher: [none]
learner: [adaptive_linucb, steady_linucb, linucb, restart_linucb]
learner.period: [709, 1409, 2819, 3947, 5641, 7919, 11279, 22573]  # none lines up with the changes
seed: range(30)
trace.every: 100
cases:
  - {environment.name: still, environment.segments: 1}
  - {environment.name: mild, environment.segments: 20, environment.drift: 0.3}
  - {environment.name: strong, environment.segments: 20, environment.drift: 3}
  - {environment.name: frequent, environment.segments: 100, environment.drift: 1}
  - {environment.name: gradual, environment.segments: 20, environment.drift: 1, environment.gradual: true}
