# Optimistic least-squares value iteration over a function class.
# Fits: MDPs
_target_: trs_cli.learners.mdp.lsvi.LSVI
function_class: tabular  # or linear, kernel, regressor or finite
kernel: rbf  # of the kernel class; or linear
bandwidth: 0.2  # of the rbf kernel, in the units of the features
regressor: null  # of the regressor class: its _target_, such as sklearn.svm.SVR, and parameters
class_size: 32  # N, the functions a step in a finite class; more if its decoys need them
radius: 0.25  # ρ, the squared radius of the confidence ball; or theory
sampling: false  # the stable bonus, on a sensitivity sample: Algorithms 5 and 6
oversampling: theory  # a point is kept with probability at least this × its sensitivity
_search_:  # the ranges that trs attack --tune tries
  radius: tag(log,interval(0.003,3))
