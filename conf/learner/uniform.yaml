# Plays at random.
# Fits: both
_target_: trs_cli.learners.uniform.Uniform
