_target_: trs_cli.learners.mdp.lsvi.LSVI
function_class: tabular
class_size: 32
radius: 0.25
sampling: false
oversampling: theory
