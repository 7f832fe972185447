"""Rules over numpy arrays, compiled by numba."""
