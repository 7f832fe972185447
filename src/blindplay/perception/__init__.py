"""Seeing a board: letters, pictures, objects, diffs, tiles and timer bars. Pure."""
