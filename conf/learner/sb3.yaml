# A deep agent of Stable-Baselines3.
# Fits: all
# It needs the extra `deep`.
_target_: trs_cli.learners.sb3.SB3
algorithm: PPO  # or A2C or DQN; or a class's dotted name
options: {}  # for its constructor, as in learner.options.learning_rate=0.002
_search_:  # the ranges that trs attack --tune tries
  options.learning_rate: tag(log,interval(0.0001,0.01))
