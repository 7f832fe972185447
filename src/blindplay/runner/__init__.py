"""Many games at once: settings, scheduling, resuming, clusters and Kaggle."""
