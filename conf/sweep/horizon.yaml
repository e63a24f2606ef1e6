# How regret in an MDP grows with K, for trs theory.
environment: [random_mdp]
learner: [sw_opea, lsvi_nonstationary, f_lsvi]
teacher: [none]
episodes: [2500, 5000, 10000, 20000, 40000, 80000]
seed: range(30)
trace.every: 100
