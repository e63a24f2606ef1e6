# Near the best for both random and adversarial rewards, with nothing to tune; it ignores any context.
_target_: trs_cli.learners.bandit.tsallis_inf.TsallisINF
