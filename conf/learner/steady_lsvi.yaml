# F-LSVI that restarts when it sees a change, and seldom changes its policy in between.
defaults: [detect, _self_]
base: lazy
base.base: f_lsvi
explore: 0.0
