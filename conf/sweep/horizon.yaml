# How regret grows with K while the drift stays the same; `trs theory` fits the exponent.
environment: [random_mdp]
learner: [sw_opea, lsvi_nonstationary, f_lsvi]
teacher: [none]
episodes: [2500, 5000, 10000, 20000, 40000, 80000]
seed: range(30)
trace.every: 100
