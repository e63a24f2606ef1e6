# F-LSVI that restarts when it sees a change.
defaults: [detect, _self_]
base: f_lsvi
explore: 0.0
