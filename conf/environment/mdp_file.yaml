# Your own arrays, from an .npz file.
# Fits: MDPs
defaults:
  - override /learner@_global_.learner: lsvi_nonstationary

_target_: trs_cli.worlds.mdp_file.MDPFile
path: ???  # an .npz with transitions[M,S,A,S], rewards[M,S,A], initial[S] and target[S]
horizon: 5  # H
discount: 1.0  # γ
gradual: false  # glide from model to model instead of jumping
target: null  # π†: an action (-1 for any) for each state, or such a list for each step; else the file's
target_seed: 12345  # draws π† and its moves
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 0.5  # the chance that a state's target action changes in a move
