"""The player's Python, and the operating-system sandbox around it. It knows no game."""
