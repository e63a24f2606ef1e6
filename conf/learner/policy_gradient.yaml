# A softmax policy that follows REINFORCE's gradient: linear in a bandit, a table in an MDP.
_target_: trs_cli.learners.policy_gradient.PolicyGradient
step_size: 0.1  # α
