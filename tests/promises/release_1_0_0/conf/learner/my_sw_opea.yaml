_target_: trs_cli.learners.mdp.sw_opea.SWOPEA
class_size: 32
window: 300
radius: 3.0
variation_weight: 0.0
