# Your own class, chosen by setting learner._target_=module.Class.
_target_: ???
