"""Judging runs: scores, verification, comparisons and rewards."""
