_target_: trs_cli.learners.mdp.sw_opea_relaxed.RelaxedSWOPEA
function_class: tabular
window: 700
radius: 0.25
variation_weight: 0.0
