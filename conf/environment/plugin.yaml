# Your own class, chosen by setting environment._target_=module.Class.
_target_: ???
