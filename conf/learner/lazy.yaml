# A wrapper: keeps its base's policy until the data have grown.
# Fits: bandits, MDPs
_target_: trs_cli.learners.wrappers.lazy.Lazy
base: default  # any learner; by default linucb in a bandit and f_lsvi in an MDP
measure: auto  # volume (det V) for a linear base, counts (of a cell) for a tabular one, else sample
growth: null  # the share by which it must grow; by default 1 for the volume and 0.5 otherwise
