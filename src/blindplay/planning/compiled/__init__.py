"""Searching over integer arrays in machine code. Only this package imports numba."""
