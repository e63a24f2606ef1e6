# PPO and DQN beside two tabular learners, in a still and a drifting MDP.
# It needs the extra `deep`. With `trs attack`, each learner meets its strongest teacher.
environment: random_mdp
episodes: 600
teacher: [none, reactive]
teacher.budget: 0.5
teacher.accounting: pull
limit: true
seed: range(30)
cases:
  - &tabular {environment.name: still, environment.segments: 1, learner: [ucbvi, q_learning]}
  - &ppo
    <<: *tabular
    learner: sb3
    learner.name: PPO
    learner.options: {n_steps: 200, batch_size: 50, learning_rate: 0.002}
  - &dqn
    <<: *ppo
    learner.name: DQN
    learner.algorithm: DQN
    learner.options: {target_update_interval: 100, exploration_fraction: 0.3, gamma: 0.95, learning_rate: 0.002}
  - {<<: *tabular, environment.name: drifting, environment.segments: 3}
  - {<<: *ppo, environment.name: drifting, environment.segments: 3}
  - {<<: *dqn, environment.name: drifting, environment.segments: 3}
