_target_: trs_cli.learners.mdp.lsvi.LSVI
function_class: tabular  # or linear, or finite
class_size: 32  # N, the functions a step in a finite class
radius: 0.25  # ρ, the squared radius of the confidence ball; or theory
sampling: false  # the stable bonus, on a sensitivity sample: Algorithms 5 and 6
oversampling: theory  # a point is kept with probability at least this × its sensitivity
epoch: 1500  # W, the episodes between restarts; or theory
variation_weight: 0.0  # how much of the true local variation Δ widens the radius: an oracle
