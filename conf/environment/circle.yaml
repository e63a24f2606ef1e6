# Russac et al.'s linear bandit, with fresh arms in each round.
# Fits: bandits
_target_: trs_cli.worlds.circle.Circle
arms: 50  # A, drawn anew in each round
noise: 1.0  # σ, the deviation of a reward
probes: 50  # P, the sets of arms on which policies are compared
target_angle: 45.0  # the target is the arm that reaches furthest in this direction, in degrees
