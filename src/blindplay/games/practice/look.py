"""What a seed decides beside the layouts: colours, tile size, controls and the timer bar."""

from dataclasses import dataclass
from random import Random

from blindplay.core.actions import ARROWS, BOARD_SIZE
from blindplay.games.practice.rules import Family

GREYS = range(6)  # white to black
HUES = (9, 14, 8, 11, 15, 12, 10, 6, 13, 7)  # the most distinct first, for the mini games
SCENERY = ("floor", "wall", "ink", "panel", "backdrop", "spent")


@dataclass(frozen=True)
class Bar:
    """A timer bar, described as if it lay along the bottom of the screen."""

    turns: int  # quarter turns from there to its real side
    inside: bool  # set in from the edge and the corners
    thickness: int
    pace: float  # actions to a pixel

    @property
    def length(self) -> int:
        return BOARD_SIZE - 16 * self.inside

    def allowance(self, baseline: int) -> int:
        """The actions that a full bar lasts."""
        return max(int(self.length * self.pace), 2 * baseline)


@dataclass(frozen=True)
class Look:
    colours: dict[str, int]  # by role
    tile: int
    bar: Bar
    keys: dict[str, str]  # each available action, and the move that it makes


def seeded_look(family: Family, seed: int) -> Look:
    rng = Random(f"{family.name} {seed} look")
    greys, hues = rng.sample(GREYS, len(GREYS)), rng.sample(HUES, len(HUES))
    while min(abs(greys[0] - grey) for grey in greys[1:3]) < 2:  # walls and ink show on the floor
        rng.shuffle(greys)
    colours = _colours(family, greys, hues)
    if rng.random() < 0.4:
        colours["backdrop"] = hues[-2]
    tile = rng.choice(family.tiles)
    bar = Bar(rng.randrange(4), rng.random() < 0.4, rng.choice((1, 2)), rng.choice((0.5, 1, 1, 2)))
    keys = {name: name for name in family.actions}
    if seed % 2 == 1:
        keys["undo"] = "undo"
    if seed % 3 == 2 and (arrows := [name for name in keys if name in ARROWS]):
        shift = rng.randrange(1, len(arrows))
        keys.update(zip(arrows, arrows[shift:] + arrows[:shift], strict=True))
    return Look(colours, tile, bar, keys)


def mini_look(family: Family) -> Look:
    """The same for every seed, so that a very small model has only the layout to read."""
    colours = _colours(family, [0, 3, 2, 4, 5, 1], list(HUES))
    return Look(colours, 1, Bar(0, False, 1, 0.25), {name: name for name in family.actions})


def _colours(family: Family, greys: list[int], hues: list[int]) -> dict[str, int]:
    roles = dict.fromkeys(role for sprite in family.sprites.values() for role in sprite.values())
    own = [role for role in roles if role not in SCENERY]
    # The last two hues are kept for the backdrop and the bar.
    colours = dict(zip(SCENERY, greys, strict=True)) | dict(zip(own, hues[:-2], strict=False))
    return colours | {"bar": hues[-1]}
