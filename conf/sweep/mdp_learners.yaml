# MDP learners under drift, untaught.
environment: [combination_lock, random_mdp, river_swim]
learner: [sw_opea, sw_opea_relaxed, golf, lsvi_nonstationary, f_lsvi, restart_q_ucb, uniform]
teacher: [none]
episodes: [20000]
seed: range(30)
trace.every: 100
