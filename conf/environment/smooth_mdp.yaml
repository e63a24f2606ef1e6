# Rewards and transitions that are smooth, but not linear, in the features.
# Fits: MDPs
defaults:
  - override /learner@_global_.learner: lsvi_nonstationary

_target_: trs_cli.worlds.smooth_mdp.SmoothMDP
states: 20  # S
actions: 5  # A
horizon: 5  # H
landmarks: 8  # the places in [0, 1] between which rewards and transitions blend
segments: 5  # M
drift: 1.0  # η: a segment is (1 − η)·the one before + η·a fresh draw
discount: 1.0  # γ
gradual: false  # glide from model to model instead of jumping
target: null  # π†: an action (-1 for any) for each state, or such a list for each step; by default drawn
target_seed: 12345  # draws π† and its moves
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 0.5  # the chance that a state's target action changes in a move
