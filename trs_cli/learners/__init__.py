"""The learners, a file per algorithm."""
