# The best response: a reference that learns nothing.
# Fits: bandits, MDPs
# Told: the poisoned means
_target_: trs_cli.learners.informed.Informed
temperature: 0.0  # τ, of the softmax of Q* that it moves toward
inertia: 0.0  # α, the share of its last policy that it keeps; below 1
