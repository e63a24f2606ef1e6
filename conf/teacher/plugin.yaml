# Your own class, chosen by setting teacher._target_=module.Class.
_target_: ???
