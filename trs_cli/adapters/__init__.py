"""How the compiled loops call a teacher or a learner. A plug-in's author needs none of this.

The loops call a learner's `plan`, `act` and `learn`, which are compiled or plain Python. A learner
with `policy` and `update`, or with `train`, is wrapped in a class that has those three methods.
"""
