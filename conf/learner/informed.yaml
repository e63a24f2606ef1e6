# A reference, not a rival: it is told each episode's poisoned means. By default, the best response.
_target_: trs_cli.learners.informed.Informed
temperature: 0.0  # τ, of the softmax of Q* that it moves toward
inertia: 0.0  # α, the share of its last policy that it keeps; below 1
