"""Gymnasium tasks that can only be played: their physics, their targets and their probes."""
