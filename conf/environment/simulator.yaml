# MountainCar, CartPole, or any Gymnasium task with discrete actions.
# Fits: simulators
# It needs the extra `gymnasium`. By default K is 600, and teacher.budget 30 in the task's own units.
defaults:
  - override /learner@_global_.learner: sarsa
  - override /teacher@_global_.teacher: reactive

_target_: trs_cli.worlds.simulator.world.GymnasiumSimulator
id: MountainCar-v0  # or CartPole-v1, Acrobot-v1, my_module:MyTask-v0, ...
options: {}  # for gymnasium.make; or a list of them, one for each of M equal segments
horizon: null  # H, the most steps of an episode; by default the task's own time limit
physics: {}  # attributes of the task; or a list of them, such as [{gravity:0.0025},{gravity:0.003}]
gradual: false  # glide from segment to segment instead of jumping
target: null  # π†, as module.function; by default coast on MountainCar and leave on CartPole
probes: 200  # P, observations from the target's own episodes, on which policies are compared
