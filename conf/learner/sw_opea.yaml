# Feng et al.'s optimistic planning over a finite class, on a window.
# Fits: MDPs
# Told: a class that holds Q*
_target_: trs_cli.learners.mdp.sw_opea.SWOPEA
class_size: 32  # N, the functions a step in a finite class; more if its decoys need them
window: 300  # w; the window holds w + 1 episodes; or theory
radius: 3.0  # β, the Bellman error allowed at each step; or theory
variation_weight: 0.0  # how much of the true local variation Δ widens the radius: an oracle
