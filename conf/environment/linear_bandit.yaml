# The TRS paper's drifting contextual bandit.
# Fits: bandits
_target_: trs_cli.worlds.linear_bandit.LinearBandit
context_dim: 10  # p, the length of a context x
actions: 5  # A
features: concatenated  # φ(x, a): x and the one-hot action; interaction gives each action weights
link: sigmoid  # σ, from ⟨θ, φ⟩ to the mean reward; or clipped
covariance: 1.0  # Σ_x: a variance, a list of p variances, or a p × p matrix
weight_scale: 1.0  # σ_θ, the deviation of the first weights
noise: 0.1  # σ_r, the deviation of a reward before it is clipped to [0, 1]
segments: 5  # M
drift: 0.1  # η, the deviation of each weight's step between segments
context_drift: 0.0  # the deviation of each step of the contexts' mean between segments
hidden: 0  # how many of the context's last dimensions act on the rewards unseen
gradual: false  # glide along the same path instead of jumping
probes: 50  # P, the contexts on which policies are compared
target_seed: 12345  # draws θᶜ, whose greedy policy is the target π†
target_segments: 1  # J: the target moves after each of this many equal stretches
target_drift: 1.0  # the deviation of each step of θᶜ
