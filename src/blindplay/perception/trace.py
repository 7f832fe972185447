"""An action's animation, in words."""

from itertools import groupby, pairwise

from numpy.typing import ArrayLike

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Step
from blindplay.perception.changes import Diff
from blindplay.perception.diff import diff
from blindplay.perception.grids import Words, counted, heading

MAX_STAGES = 12
LINES_A_STAGE = 3


def trace(step: Step, *, ignore: ArrayLike | None = None, symbols: str = LETTERS) -> Words:
    """What happened in `step.frames`, stage by stage. Frames that do the same share a stage."""
    if not isinstance(step, Step):
        raise TypeError(f"trace takes one step, such as history[-1], not {type(step).__name__}")
    boards = [step.before, *step.frames]

    def between(start: int, end: int) -> Diff:
        return diff(boards[start], boards[end], ignore=ignore, symbols=symbols)

    active = [(i, found) for i in range(len(step.frames)) if (found := between(i, i + 1))]
    title = f"{step.action}: {counted(len(step.frames), 'frame')}"
    if not active:
        return Words(f"{title}, no change")
    runs = [[i for i, _ in run] for _, run in groupby(active, lambda pair: _gist(pair[1]))]
    stages = [(run[0], run[-1], 1) for run in runs]
    if len(stages) > MAX_STAGES:
        cuts = [len(stages) * part // MAX_STAGES for part in range(MAX_STAGES + 1)]
        stages = [
            (stages[start][0], stages[end - 1][1], end - start) for start, end in pairwise(cuts)
        ]
        title += ". A sum of stages leaves out what came and went within it: see its .frames"
    lines = [title]
    for first, last, count in stages:
        net = between(first, last + 1)
        words = "; ".join(net.lines(LINES_A_STAGE)) if net else "changed and changed back"
        frames = f"frame {first}" if first == last else f"frames {first}-{last}"
        lines.append(f"{frames}{f', sum of {count} stages' * (count > 1)}: {words}")
    if not between(0, -1):
        lines.append("It ends as it began.")
    return Words("\n".join(lines))


def _gist(found: Diff) -> object:
    """What a frame does, whatever the place and speed. A turn or a bounce changes it."""
    if found.scroll:
        return heading(found.scroll)
    moves = {(frozenset(c.old), heading(c.offset)) for c in found if c.kind == "moved"}
    return moves or {(frozenset(change.old), frozenset(change.new)) for change in found}
