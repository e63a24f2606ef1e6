"""Traces on disk, the folders that hold them, and their formats."""
