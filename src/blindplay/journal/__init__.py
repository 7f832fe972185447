"""Runs on disk: typed events, written once and read by everything else."""
