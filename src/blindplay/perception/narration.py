"""A batch's story in a few lines, with places in tiles where the board is shown as a map."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from blindplay.core.actions import ARROWS, BOARD_SIZE
from blindplay.core.steps import Step
from blindplay.perception.changes import Change, direction, phrase
from blindplay.perception.grids import (
    Box,
    Point,
    heading,
    place,
    some,
    span,
    spell,
    surrounding,
)
from blindplay.perception.novelty import News
from blindplay.perception.story import Story, Track
from blindplay.perception.tiling import Tiling

NAMED_LEGS = 4
NAMED_PLACES = 6
NAMED_RUNS = 5
NAMED_FLICKERS = 2
NAMED_NEWS = 3
MAIN_PATHS = 2
LONG_PATH = 8  # moves; the pauses in a longer one are told only if they are few or regular


@dataclass(frozen=True)
class Narrator:
    """Words for the stories of some steps. `first` is the number of the first of them."""

    steps: Sequence[Step]
    symbols: str
    tiling: Tiling | None = None
    window: Box | None = None  # the cells that the map covers; by default all
    first: int = 1

    def lines(self, story: Story, limit: int) -> list[str]:
        """At most `limit` lines: the paths, then the other changes, largest first."""
        together, alike = _together(story.tracks), self._alike(story)
        told = [(self._paths(group, story.scrolled), [t.box for t in group]) for group in together]
        told += [
            (f"{self.symbols[colour]} moved in parts within {self.span(box)}", [box])
            for colour, box in story.tangles
        ]
        # Of many changes of one kind, the first few would say no more than their number does.
        kinds = Counter(same[0][0].kind for same in alike.values())
        bulk = [kind for kind, n in kinds.items() if n > 3 and len(told) + len(alike) > limit]
        for words, same in alike.items():
            if same[0][0].kind not in bulk:
                told.append((self._changes(*words, same), [change.box for change, _ in same]))
        for kind in bulk:
            boxes = [change.box for change, _ in story.changes if change.kind == kind]
            told.append((f"{len(boxes)} things {kind} in {self.span(surrounding(boxes))}", boxes))
        if len(told) > limit:
            rest = [box for _, boxes in told[limit - 1 :] for box in boxes]
            more = f"{len(rest)} more changes in {self.span(surrounding(rest))}"
            return [*(line for line, _ in told[: limit - 1]), more]
        flickers = [
            f"{box.height}x{box.width} at {self.places([box])} changed{self.timing(steps)}, "
            "and is as it was"
            for box, steps in story.flickers
            if not self._clicked(box, steps)
        ][:NAMED_FLICKERS]
        return [*(line for line, _ in told), *flickers][:limit]

    def is_crowded(self, story: Story, limit: int) -> bool:
        """Whether `lines` has to sum up some of the story."""
        return bool(story.tangles) or len(_together(story.tracks)) + len(self._alike(story)) > limit

    def main_paths(self, story: Story) -> list[str]:
        """The longest paths of the things that were followed to the end."""
        groups = _together([track for track in story.tracks if track.lost is None])
        return [self._paths(group, story.scrolled) for group in groups[:MAIN_PATHS]]

    def _alike(self, story: Story) -> dict[tuple[str, str], list[tuple[Change, list[int]]]]:
        alike: dict[tuple[str, str], list[tuple[Change, list[int]]]] = {}
        for change, steps in story.changes:
            alike.setdefault(phrase(change, self.symbols), []).append((change, steps))
        return alike

    def when(self, steps: Sequence[int]) -> str:
        """Some of the steps by number: `actions 2-4, 9`, or `every 4th action from 2 to 14`."""
        numbers = [step + self.first for step in steps]
        gaps = {later - number for number, later in pairwise(numbers)}
        if len(numbers) > 2 and len(gaps) == 1 and (gap := min(gaps)) > 1:
            return f"every {_ordinal(gap)} action from {numbers[0]} to {numbers[-1]}"
        runs = [
            [n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])
        ]
        named = [f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs]
        return f"action{'s' * (len(numbers) > 1)} {some(named, NAMED_RUNS)}"

    def places(self, boxes: Sequence[Box]) -> str:
        """Where things are: in tiles if each fills tiles or lies within one, and else in cells."""
        tiles = [self._tile(box) for box in boxes]
        if all(tiles):
            return "tile " + some([f"({t[0]},{t[1]})" for t in tiles if t], NAMED_PLACES)
        return "cell " * bool(self.tiling) + some([place(box) for box in boxes], NAMED_PLACES)

    def news(self, news: News) -> str:
        letters = ", ".join(self.symbols[colour] for colour in news.colours)
        alike: dict[str, list[Box]] = {}
        for box, colours in news.things:
            alike.setdefault(f"{box.height}x{box.width} {spell(colours, self.symbols)}", []).append(
                box
            )
        things = [f"{look} at {self.places(boxes[:1])}" for look, boxes in alike.items()]
        parts = [f"colour{'s' * (len(news.colours) > 1)} {letters}"] * bool(letters)
        return "; ".join(parts + [some(things, NAMED_NEWS)] * bool(things))

    def _on_map(self, box: Box) -> bool:
        """What has scrolled out of view is on the map still; a panel beside it is not."""
        on_screen = Box(0, 0, BOARD_SIZE - 1, BOARD_SIZE - 1).holds(box)
        return not self.window or self.window.holds(box) or not on_screen

    def _tile(self, box: Box) -> Point | None:
        if not self.tiling or not self._on_map(box):
            return None
        first, last = self.tiling.to_tile(*box[:2]), self.tiling.to_tile(*box[2:])
        filled = surrounding([self.tiling.box(*first), self.tiling.box(*last)]) == box
        return first if first == last or filled else None

    def span(self, box: Box) -> str:
        if not self.tiling or not self._on_map(box):
            return "cell " * bool(self.tiling) + span(box)
        return "tile " + span(Box(*self.tiling.to_tile(*box[:2]), *self.tiling.to_tile(*box[2:])))

    def timing(self, steps: Sequence[int]) -> str:
        """When something acted, unless it did on every step that had an effect."""
        acted = set(steps)
        rest = [n for n, step in enumerate(self.steps) if step.effect == "board" and n not in acted]
        if not steps or not rest:
            return ""
        return min(f" on {self.when(steps)}", f" except on {self.when(rest)}", key=len)

    def _changes(self, what: str, how: str, same: list[tuple[Change, list[int]]]) -> str:
        line = f"{what} at {self.places([change.box for change, _ in same])} {how}"
        if ends := [c.to for c, _ in same if c.to and c.offset != (0, 0)]:
            line += f", now at {self.places(ends)}"
        timings = {tuple(steps) for _, steps in same}
        if len(timings) > 1 or self._clicked(same[0][0].box, min(timings)):
            return line
        return line + self.timing(min(timings))

    def _clicked(self, box: Box, steps: Sequence[int]) -> bool:
        """Whether a place changed only as it was clicked, which needs no telling."""
        clicks = [self.steps[step].action.position for step in steps]
        return all(click and box.holds(Box(*click, *click)) for click in clicks)

    def _paths(self, tracks: list[Track], scrolled: list[int]) -> str:
        """Things that made the same moves."""
        moves, lost = tracks[0].moves, tracks[0].lost
        offsets, unit = list(moves.values()), ""
        in_tiles = [self.tiling and self.tiling.in_tiles(offset) for offset in offsets]
        tiling = self.tiling if all(in_tiles) and self._on_map(tracks[0].box) else None
        if tiling:
            offsets = [offset for offset in in_tiles if offset]
        elif self.tiling:
            unit = "cell "

        def at(box: Box) -> str:
            if not tiling:
                return place(box)
            # A thing that straddles tiles is on the one under the middle of its first tile's worth.
            height, width = min(box.height, tiling.pitch[0]), min(box.width, tiling.pitch[1])
            row, col = tiling.to_tile(box.top + height // 2, box.left + width // 2)
            return f"({row},{col})"

        unit = "tile " if tiling else unit
        looks = dict.fromkeys(self._look(track, tiling) for track in tracks[:NAMED_PLACES])
        line = f"{' and '.join(looks)} moved {self._legs(list(moves), offsets)}"
        if all(track.start == track.box for track in tracks):
            line += ", back"
        elif len(moves) > 1 and (tiling or not scrolled):  # cells have no name off the screen
            line += f" from {unit}{some([at(track.start) for track in tracks], NAMED_PLACES)}"
            unit = ""
        line += f" to {unit}{some([at(track.box) for track in tracks], NAMED_PLACES)}"
        timing = self.timing(list(moves))
        if len(moves) <= LONG_PATH or timing.count(",") < 2:
            line += timing
        notes = dict.fromkeys(note for track in tracks[:2] for note in self._notes(track, tracks))
        if lost is not None and lost not in scrolled:  # a scroll loses most things
            notes["then changed, hidden or gone"] = None
        return ", ".join([line, *notes])

    def _look(self, track: Track, tiling: Tiling | None) -> str:
        box, colours = track.start, spell(track.old, self.symbols)
        return (
            colours
            if tiling and tiling.pitch == (box.height, box.width)
            else (f"{box.height}x{box.width} {colours}")
        )

    def _notes(self, track: Track, group: list[Track]) -> list[str]:
        if track.lost is not None:
            return []
        who = f"{spell(track.old, self.symbols)} " * (len(group) > 1)
        notes = [f"{who}turned"] * track.turned
        if track.new[0] != track.old[0]:
            notes.append(f"{who}now {spell(track.new, self.symbols)}")
        if under := track.covers:
            notes.append(f"{who}over {phrase(under, self.symbols)[0]}")
        return notes

    def _legs(self, steps: list[int], offsets: list[Point]) -> str:
        """A path, with moves in one direction summed."""
        legs = [
            tuple(map(sum, zip(*run, strict=True)))
            for _, run in groupby(offsets, lambda o: heading(o) if not all(o) else o)
        ]
        stride = sum(map(abs, offsets[0]))
        arrows = [ARROWS.get(self.steps[step].action, (0, 0)) for step in steps]
        if len(legs) > 2 and [(r * stride, c * stride) for r, c in arrows] == offsets:
            return f"{stride} with each arrow"
        if len(legs) > NAMED_LEGS:
            return f"{len(steps)} times"
        return ", ".join(direction((rows, cols)) for rows, cols in legs)


def _together(tracks: list[Track]) -> list[list[Track]]:
    """The things that made the same moves, those with the most moves first."""
    groups: dict[object, list[Track]] = {}
    for track in sorted(tracks, key=lambda t: (-len(t.moves), t.start)):
        groups.setdefault((*track.moves.items(), track.lost), []).append(track)
    return list(groups.values())


def _ordinal(number: int) -> str:
    suffixes = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"
