"""Compiling with numba. No other package uses numba's private names."""
