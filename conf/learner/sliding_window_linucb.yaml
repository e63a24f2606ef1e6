# LinUCB on a window of rounds.
# Fits: bandits
_target_: trs_cli.learners.bandit.linucb.LinUCB
window: 1000  # w, the rounds remembered
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
