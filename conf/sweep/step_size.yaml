# The step size of policy_gradient trades regret for stability.
environment: [linear_bandit, random_mdp]
environment.drift: 1
teacher: none
learner: policy_gradient
learner.step_size: [0.003, 0.01, 0.03, 0.1, 0.3, 1]
episodes: 20000
seed: range(30)
trace.every: 100
