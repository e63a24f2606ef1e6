# FrozenLake, CliffWalking, Taxi, or any task with a transition table.
# Fits: MDPs
defaults:
  - override /learner@_global_.learner: ucbvi

_target_: trs_cli.worlds.gymnasium.GymnasiumTask
id: FrozenLake-v1  # any task with a transition table: CliffWalking-v1, Taxi-v4, ...
options: {}  # for gymnasium.make; or a list of them, one for each of M equal segments
horizon: null  # H; by default the task's own time limit, or 100
discount: 1.0  # γ
gradual: false  # glide from model to model instead of jumping
target: detour  # π†: or optimal; or an action (-1 for any) for each state, or such a list for each step; null draws one
target_seed: 12345  # draws π† and its moves
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 0.5  # the chance that a state's target action changes in a move
