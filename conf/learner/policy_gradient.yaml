# A softmax policy that follows REINFORCE's gradient.
# Fits: both
_target_: trs_cli.learners.policy_gradient.PolicyGradient
step_size: 0.1  # α
