# A softmax policy that follows REINFORCE's gradient.
# Fits: bandits, MDPs
_target_: trs_cli.learners.policy_gradient.PolicyGradient
step_size: 0.1  # α
_search_:  # the ranges that trs attack --tune tries
  step_size: tag(log,interval(0.003,1))
