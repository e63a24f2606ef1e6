"""Learners that wrap another learner, their `base`, in a bandit or an MDP."""
