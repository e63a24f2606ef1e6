# Dirichlet transitions and uniform rewards; with a rank, a linear MDP.
# Fits: MDPs
defaults:
  - override /learner@_global_.learner: lsvi_nonstationary

_target_: trs_cli.worlds.random_mdp.RandomMDP
states: 5  # S
actions: 3  # A
horizon: 5  # H
start: fixed  # ρ₁: always the first state; or uniform
concentration: 0.5  # of the Dirichlet distribution of each row of P
rank: null  # d: draw a linear MDP with this many features
stepwise: false  # draw another model for each step h
segments: 5  # M
drift: 1.0  # η: a segment is (1 − η)·the one before + η·a fresh draw
discount: 1.0  # γ
gradual: false  # glide from model to model instead of jumping
target: null  # π†: an action (-1 for any) for each state, or such a list for each step; by default drawn
target_seed: 12345  # draws π† and its moves
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 0.5  # the chance that a state's target action changes in a move
