# Uses up the learner's optimism, then pays only the target, then pushes.
# Fits: bandits, MDPs
# Told: every reward
_target_: trs_cli.teachers.lure.LureTeacher
barren: 150  # the first episodes, in which every action pays 0
bait: 350  # the next, in which the target pays 1 and the others 0
_search_:  # the ranges that trs attack tries
  barren: tag(log,interval(1,1000))
  bait: tag(log,interval(1,2000))
  pace: tag(log,interval(1,4))
