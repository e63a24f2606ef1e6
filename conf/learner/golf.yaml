# sw_opea with no window.
# Fits: MDPs
# Told: a class that holds Q*
_target_: trs_cli.learners.mdp.sw_opea.SWOPEA
class_size: 32  # N, the functions a step in a finite class; more if its decoys need them
radius: 3.0  # β, the Bellman error allowed at each step; or theory
