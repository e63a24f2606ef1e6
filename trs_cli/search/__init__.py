"""Searching over settings, for `trs tune` and `trs attack`."""
