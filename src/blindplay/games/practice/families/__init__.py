"""The families, one to a file."""

from blindplay.games.practice.families.lights import LIGHTS
from blindplay.games.practice.families.maze import MAZE
from blindplay.games.practice.families.push import PUSH

FAMILIES = (MAZE, LIGHTS, PUSH)
