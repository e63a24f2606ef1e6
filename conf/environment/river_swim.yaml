# RiverSwim, whose current, prize and swimming action change.
# Fits: MDPs
defaults:
  - override /learner@_global_.learner: lsvi_nonstationary

_target_: trs_cli.worlds.river_swim.RiverSwim
states: 6  # S, the length of the river
horizon: 20  # H
segments: 5  # M
drift: 1.0  # η: a segment is (1 − η)·the one before + η·a freshly drawn river
discount: 1.0  # γ
gradual: false  # glide from model to model instead of jumping
target: null  # π†: an action (-1 for any) for each state, or such a list for each step; by default drawn
target_seed: 12345  # draws π† and its moves
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 0.5  # the chance that a state's target action changes in a move
