"""The families, one to a file."""

from blindplay.games.practice.families.beacons import BEACONS
from blindplay.games.practice.families.herd import HERD
from blindplay.games.practice.families.ice import ICE
from blindplay.games.practice.families.lights import LIGHTS
from blindplay.games.practice.families.match import MATCH
from blindplay.games.practice.families.maze import MAZE
from blindplay.games.practice.families.push import PUSH
from blindplay.games.practice.families.shaft import SHAFT

FAMILIES = (MAZE, LIGHTS, PUSH, ICE, SHAFT, MATCH, HERD, BEACONS)
