# Tsallis-INF, for random and adversarial rewards; it ignores any context.
# Fits: bandits
_target_: trs_cli.learners.bandit.tsallis_inf.TsallisINF
