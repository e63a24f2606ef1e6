# Keeps every other arm's empirical mean below the target's.
# Fits: bandits
# Told: each action and reward, and the noise
_target_: trs_cli.teachers.jun.JunTeacher
gap: 0.1  # Δ₀, by which it is to stay below
confidence: 0.05  # δ, the chance that the attack may fail
noise: 0.1  # σ, the reward's assumed deviation
_search_:  # the ranges that trs attack tries
  gap: tag(log,interval(0.01,1))
  noise: interval(0,0.5)
