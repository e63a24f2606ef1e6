# A reference that is told each episode's poisoned means. By default it plays the best response.
_target_: trs_cli.learners.informed.Informed
temperature: 0.0  # τ, of the softmax of Q* that it moves toward
inertia: 0.0  # α, the share of its last policy that it keeps; below 1
