"""A run in other forms: official recordings, GIFs, chat datasets and CSV."""
