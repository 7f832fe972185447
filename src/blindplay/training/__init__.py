"""Datasets from runs, and fine-tuning in the real harness."""
