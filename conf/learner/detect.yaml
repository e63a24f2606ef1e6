# A wrapper: restarts its base when it sees a change.
# Fits: bandits, MDPs
_target_: trs_cli.learners.wrappers.detect.Detect
base: default  # any learner; by default linucb in a bandit and f_lsvi in an MDP
threshold: 16.0  # the evidence for a change, in nats, at which it raises an alarm
restart: true  # restart the base at each alarm; false only records it
explore: auto  # scales the forced exploration; auto is 1 in a bandit and 0 in an MDP
partial: true  # in an MDP, forget one step h alone if the evidence lies there and the base can
_search_:  # the ranges that trs attack --tune tries
  threshold: tag(log,interval(4,32))
