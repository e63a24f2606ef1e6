# Plays at random.
# Fits: all
_target_: trs_cli.learners.uniform.Uniform
