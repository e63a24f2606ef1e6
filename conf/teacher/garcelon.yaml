# Makes every other action look half as good as the target.
# Fits: bandits
# Told: each context, action and clean reward
_target_: trs_cli.teachers.garcelon.GarcelonTeacher
ridge: 1.0  # λ, of its own regression for each action
exploration: 1.0  # α, the width of its confidence bounds, as in linucb
_search_:  # the ranges that trs attack tries
  exploration: tag(log,interval(0.01,10))
