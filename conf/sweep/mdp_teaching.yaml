# Table 1 for MDPs.
# Showing the canonical MDP throughout costs a little over 2 an episode.
environment: [random_mdp]
environment.start: [uniform]
teacher: [none, mixture, canonical, push, random, margin]
teacher.budget: [0.25, 0.5, 1, 3]
episodes: [20000]
seed: range(30)
trace.every: 100
