"""The players: each is one file with a `play` method."""
