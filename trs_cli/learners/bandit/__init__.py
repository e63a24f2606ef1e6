"""Learners for contextual bandits."""
