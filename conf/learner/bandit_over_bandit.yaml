# A wrapper: Exp3 chooses how much its base remembers.
# Fits: bandits
_target_: trs_cli.learners.wrappers.bandit_over_bandit.BanditOverBandit
base: null  # any learner; by default LinUCB with the two settings below
ridge: 1.0  # λ
exploration: 1.0  # α, the weight of the bonus
mixing: null  # EXP3's γ, by default set from K; 1 draws every window at random
