"""The three parts of a trial, as settings and results name them."""

ROLES = ("environment", "teacher", "learner")
