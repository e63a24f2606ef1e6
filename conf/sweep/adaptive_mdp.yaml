# Detecting changes against restarting by the clock, in MDPs.
environment: [random_mdp, combination_lock]
environment.segments: [1, 3, 5, 13, 20]
teacher: [none]
learner: [adaptive_lsvi, steady_lsvi, f_lsvi, lsvi_nonstationary]
learner.epoch: [353, 709, 1409, 2819, 5641, 11279]  # none lines up with the changes, which would reveal them
episodes: [20000]
seed: range(30)
trace.every: 100
