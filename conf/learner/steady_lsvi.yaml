# detect around lazy around f_lsvi.
# Fits: MDPs
defaults: [detect, _self_]
base: lazy
base.base: f_lsvi
explore: 0.0
