# detect around f_lsvi.
# Fits: MDPs
defaults: [detect, _self_]
base: f_lsvi
explore: 0.0
