"""Searching a player's model of a game, and checking it against history. Pure."""
