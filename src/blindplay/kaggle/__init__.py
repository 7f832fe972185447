"""A Kaggle submission: building it here, and what its notebook runs there."""
