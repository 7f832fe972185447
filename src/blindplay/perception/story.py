"""What a batch of actions did: the paths of things, and the other changes with their timing."""

from dataclasses import dataclass, field

from blindplay.perception.bitboard import Cells
from blindplay.perception.changes import Change
from blindplay.perception.grids import Box, Point, surrounding

TANGLE = 3  # tracks


@dataclass(eq=False)
class Track:
    """One thing's way through a batch. Steps are counted from 0, and places are as now seen."""

    cells: Cells
    box: Box  # where it was last seen
    start: Box  # and where it began
    old: tuple[int, ...]  # its colours at its first move
    new: tuple[int, ...]
    moves: dict[int, Point] = field(default_factory=dict)  # by step
    turned: bool = False
    lost: int | None = None  # the step after which it could not be found
    covers: Change | None = None  # what it stands on

    @property
    def is_steady(self) -> bool:
        """Whether it kept its size and facing, and went along rows and columns to the end."""
        resized = (self.start.height, self.start.width) != (self.box.height, self.box.width)
        crooked = any(all(offset) for offset in self.moves.values())
        return self.lost is None and not (self.turned or resized or crooked)


@dataclass
class Story:
    """What a batch did."""

    tracks: list[Track]
    changes: list[tuple[Change, list[int]]]  # all but the moves, each with its steps if known
    flickers: list[tuple[Box, list[int]]]  # places that changed, and are again as they were
    scrolled: list[int]
    tangles: list[tuple[int, Box]] = field(default_factory=list)  # a colour, and where it moved

    def untangled(self) -> "Story":
        """The story without the tracks that are likely to be false.

        Things of one colour that cross are cut into ever other parts, whose paths mean nothing.
        """
        tangles = []
        for colour in dict.fromkeys(track.old[0] for track in self.tracks):
            tracks = [track for track in self.tracks if track.old[0] == colour]
            sizes = {(track.start.height, track.start.width) for track in tracks}
            paths = {tuple(track.moves.items()) for track in tracks}
            broken = not all(track.is_steady for track in tracks)
            if len(tracks) >= TANGLE and len(sizes) > 1 and len(paths) > 1 and broken:
                tangles.append((colour, surrounding(track.box for track in tracks)))
        tangled = {colour for colour, _ in tangles}
        tracks = [track for track in self.tracks if track.old[0] not in tangled]
        changes = [each for each in self.changes if tangled.isdisjoint(each[0].old + each[0].new)]
        return Story(tracks, changes, self.flickers, self.scrolled, tangles)
