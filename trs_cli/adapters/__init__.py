"""How the compiled loops call a teacher or a learner. A plug-in's author needs none of this.

A learner is reached by one of two routes: its state's compiled methods, or its own in Python. Each
short form is a plain wrapper that has the full form.
"""
