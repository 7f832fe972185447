"""What a diff finds, and its words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from blindplay.perception.grids import Box, Point, counted, place, some, span, spell, surrounding

type Verb = Literal[
    "moved", "rotated", "mirrored", "appeared", "vanished", "recoloured",
    "covered", "uncovered", "changed",
]  # fmt: skip

PRINTED_LINES = 20
PRINTED_PLACES = 6


@dataclass(frozen=True, slots=True)
class Change:
    kind: Verb
    box: Box  # where it was; for something that appeared, where it is
    size: int  # in cells
    old: tuple[int, ...]  # the colours before, commonest first
    new: tuple[int, ...]
    to: Box | None = None  # where something that moved, rotated or was mirrored now is
    offset: Point = (0, 0)  # how far it went, in rows and columns
    degrees: int = 0  # clockwise
    exact: bool = True  # false for a move in which a few cells differ, as when partly hidden
    now: tuple[tuple[int, ...], ...] = ()  # the box's cells, for a small change of pattern


@dataclass(frozen=True, slots=True, repr=False)
class Diff:
    """Every changed cell lies in a change's `box` or `to`, unless a scroll accounts for it."""

    changes: tuple[Change, ...]
    cells: int  # how many differ
    box: Box | None  # around them all
    scroll: Point | None  # how far the view's contents moved; changes are then placed as now seen
    symbols: str

    def __bool__(self) -> bool:
        return self.cells > 0

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __repr__(self) -> str:
        return "\n".join(self.lines(PRINTED_LINES))

    def lines(self, limit: int) -> list[str]:
        """The diff in at most `limit` lines. Changes that are alike share one."""
        if self.box is None:
            return ["no change"]
        alike: dict[tuple[str, str], list[Change]] = {}
        for change in self.changes:
            alike.setdefault(phrase(change, self.symbols), []).append(change)
        lines = [_line(*words, changes) for words, changes in alike.items()]
        if self.scroll:
            lines.insert(0, f"the view scrolled: its contents moved {direction(self.scroll)}")
            lines[0] += " (places below are in the new view)" if alike else ""
        if len(lines) <= limit:
            return lines
        hidden = list(alike.values())[limit - 1 - len(lines) :]
        rest = [change for changes in hidden for change in changes]
        boxes = [box for change in rest for box in (change.box, change.to) if box]
        where = span(surrounding(boxes))
        verbs = ", ".join(dict.fromkeys(change.kind for change in rest))
        return [*lines[: limit - 1], f"{len(rest)} more in {where}: {verbs}"]


def phrase(change: Change, symbols: str) -> tuple[str, str]:
    """What changed and how, without where."""
    old, new = spell(change.old, symbols), spell(change.new, symbols)
    extent = f"{change.box.height}x{change.box.width}"
    match change.kind:
        case "moved":
            turned = "turned and " * bool(change.degrees)
            return f"{extent} {old}", f"{turned}moved {direction(change.offset)}"
        case "rotated":
            turn = {90: "90° clockwise", 180: "180°", 270: "90° anticlockwise"}
            return f"{extent} {old}", f"rotated {turn[change.degrees]}"
        case "mirrored":
            return f"{extent} {old}", "was mirrored"
        case "appeared":
            return f"{extent} {new}", f"appeared (was {old})"
        case "vanished":
            return f"{extent} {old}", f"vanished (now {new})"
        case "recoloured":
            return f"{extent} {old}", f"recoloured to {new}"
        case "covered":
            return f"{extent} {old}", "is covered or gone"
        case "uncovered":
            return f"{extent} {new}", "is uncovered or new"
        case "changed":
            if change.size < change.box.height * change.box.width:
                extent = f"{counted(change.size, 'cell')} in {extent}"
            if change.now:
                rows = ("".join(symbols[c] for c in row) for row in change.now)
                return extent, f"changed pattern, now {'/'.join(rows)}"
            if len(change.old) > 1 and set(change.old) == set(change.new):
                return extent, f"changed pattern ({old})"
            return extent, f"changed {old} to {new}"


def _line(what: str, how: str, changes: list[Change]) -> str:
    line = f"{what} at {some([place(change.box) for change in changes], PRINTED_PLACES)} {how}"
    ends = some([place(change.to) for change in changes if change.to], PRINTED_PLACES)
    if changes[0].kind == "moved":
        line += f" to {ends}" if len(changes) == 1 else ""
    elif any(change.offset != (0, 0) for change in changes):
        line += f", now at {ends}"
    return line if all(change.exact for change in changes) else f"{line} (a few cells differ)"


def direction(offset: Point) -> str:
    rows, cols = offset
    vertical = f"{'down' if rows > 0 else 'up'} {abs(rows)}" if rows else ""
    horizontal = f"{'right' if cols > 0 else 'left'} {abs(cols)}" if cols else ""
    return f"{vertical} {horizontal}".strip()
