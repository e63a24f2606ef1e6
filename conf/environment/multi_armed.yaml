# Arms with listed means, and no context.
# Fits: bandits
defaults:
  - override /learner@_global_.learner: ucb

_target_: trs_cli.worlds.multi_armed.MultiArmed
means: [0.3, 0.5, 0.7, 0.6]  # of each arm, before any clipping; or such a list for each of M equal segments
noise: 0.1  # σ, the deviation of a reward
clip: true  # keep rewards in [0, 1]; false leaves them unbounded, for the teacher too
target: 1  # the arm to teach, counted from 0; or a list, for any of those
segments: null  # M; setting this or the drift makes one list of means wander. Then by default 5
drift: null  # η, the deviation of each mean's step between segments, reflected into [0, 1]. Then by default 0.1
gradual: false  # glide from one segment's means to the next instead of jumping
bernoulli: false  # rewards of 0 or 1, in place of the noise and the clipping
