"""What a trial reads beside its settings: a user's modules and files.

A stored trial is reused if these are unchanged, and if a few of its kind give the same results when
they are played again. The first rule is quick, and the second (execution/replay.py) catches what no
record can see: readers in C, the environment and new libraries.
"""
