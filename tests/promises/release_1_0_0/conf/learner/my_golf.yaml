_target_: trs_cli.learners.mdp.sw_opea.SWOPEA
class_size: 32
radius: 3.0
