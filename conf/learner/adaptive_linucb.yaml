# LinUCB that restarts when it sees a change.
defaults: [detect, _self_]
base: linucb
