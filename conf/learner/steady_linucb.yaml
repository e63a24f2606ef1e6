# detect around lazy around linucb.
# Fits: bandits
defaults: [detect, _self_]
base: lazy
base.base: linucb
