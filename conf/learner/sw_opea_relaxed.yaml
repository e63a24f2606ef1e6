# A relaxation of sw_opea for tabular and linear classes.
# Fits: MDPs
_target_: trs_cli.learners.mdp.sw_opea_relaxed.RelaxedSWOPEA
function_class: tabular  # or linear
window: 700  # w; the window holds w + 1 episodes; or theory
radius: 0.25  # β, the Bellman error allowed in each cell; or theory
variation_weight: 0.0  # how much of the true local variation Δ widens the radius: an oracle
_search_:  # the ranges that trs attack --tune tries
  radius: tag(log,interval(0.003,3))
  window: tag(log,interval(100,10000))
