# conf/learner/greedy.yaml
_target_: greedy.EpsilonGreedy
epsilon: 0.1
