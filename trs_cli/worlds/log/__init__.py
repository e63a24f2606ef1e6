"""A bandit that is fitted to a log of past decisions."""
