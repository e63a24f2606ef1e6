"""Searching over settings, for `trs tune`."""
