"""Stored traces, and the tables, statistics and figures made from them."""
