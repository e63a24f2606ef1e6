# detect around linucb.
# Fits: bandits
defaults: [detect, _self_]
base: linucb
