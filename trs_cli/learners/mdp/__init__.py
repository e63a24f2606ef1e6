"""Learners for episodic MDPs."""
