"""The part of a report that says what the actions did, and what of it is new."""

from collections.abc import Sequence
from dataclasses import replace

from blindplay.core.steps import Grid, Step
from blindplay.perception.changes import Change
from blindplay.perception.diff import diff
from blindplay.perception.grids import Box, Point
from blindplay.perception.narration import Narrator
from blindplay.perception.novelty import News, Seen
from blindplay.perception.shifts import shift_of
from blindplay.perception.tiling import Tiling
from blindplay.perception.timer import TimerBar
from blindplay.perception.tracking import Tracker

LINES = 6
STEP_LINES = 3  # for one step among others
PROBE_STEPS = 5
FOLLOWED_STEPS = 200  # the last of a longer batch


class Effects:
    def __init__(self, timer: TimerBar, symbols: str) -> None:
        self._timer, self._symbols = timer, symbols
        self._tracker = Tracker()
        self._in_game, self._in_level = Seen(), Seen()
        self._level = 0  # the one that `_in_level` is about
        self._level_news: News | None = None  # what the latest level's first board brought
        self._tried: set[object] = set()  # the actions, and for clicks each level's colours
        self._last_first_try = -1  # a step's index
        self.told_news = False  # something new to this level was found since this was cleared
        self.scrolled = False  # in the steps that were last told
        self.tiling: Tiling | None = None  # of the map that the player reads, as it lies now
        self.window: Box | None = None  # the cells that the map covers

    def enter(self, level: int, grid: Grid) -> None:
        self._level, self._in_level = level, Seen()
        self._in_level.learn_board(grid, self._timer.mask)
        self._level_news = self._in_game.learn_board(grid, self._timer.mask)

    def observe(self, step: Step) -> None:
        """Follow the game from level to level. All else waits until a report is wanted."""
        if step.level != self._level:
            self.enter(step.level, step.before)
        clicked = step.action.position
        attempt = (step.level, step.before[clicked]) if clicked else step.action
        if attempt not in self._tried:
            self._tried.add(attempt)
            self._last_first_try = step.index
        if step.next_level is not None:
            self._in_game.learn_board(step.after, self._timer.mask)
            self.enter(step.level + 1, step.next_level)

    def level_news(self) -> str | None:
        """What the latest level's first board has that the game had not shown."""
        return self._level_news and self._narrator().news(self._level_news)

    def novel(self, step: Step) -> str | None:
        """What one step brought that this level had not shown."""
        found = diff(step.before, step.after, ignore=self._timer.mask)
        return self._news(step.after, list(found), bool(found.scroll))

    def lines(self, steps: Sequence[Step], first: int) -> list[str]:
        """What some steps of one life did. `first` is the number of the first in its call."""
        lines = []
        if (skipped := len(steps) - FOLLOWED_STEPS) > 0:
            early, steps, first = steps[:skipped], steps[skipped:], first + skipped
            lines.append(self._unfollowed(early, first))
        shifts = [shift_of(step, self._timer.mask) for step in steps]
        self.scrolled = any(shifts)
        narrator = self._narrator(steps, first)
        idle = [number for number, step in enumerate(steps) if step.effect != "board"]
        if len(idle) == len(steps):
            return [*lines, _no_effect(steps)]
        if self._is_probe(steps) and not self.scrolled:
            return self._one_by_one(steps)
        told, news = self._tell(narrator, shifts, LINES)
        lines += [f"- {line}" for line in told] or ["The board changed, but ended as it began."]
        lines += [f"No effect: {narrator.when(idle)}."] if idle else []
        return lines + [f"New: {news}."] * bool(news)

    def _is_probe(self, steps: Sequence[Step]) -> bool:
        """A few different actions, some tried for the first time: their sum would teach little."""
        return (
            len(steps) <= PROBE_STEPS
            and len({step.action for step in steps}) > 1
            and steps[0].index <= self._last_first_try
        )

    def _one_by_one(self, steps: Sequence[Step]) -> list[str]:
        lines = []
        for step in steps:
            told, news = self._tell(self._narrator([step]), [None], STEP_LINES)
            lines.append(f"- {step.action}: {'; '.join(told) or 'no effect'}")
            lines += [f"  New: {news}."] * bool(news)
        return lines

    def _tell(
        self, narrator: Narrator, shifts: Sequence[Point | None], limit: int
    ) -> tuple[list[str], str | None]:
        steps = narrator.steps
        story = self._tracker.follow(steps, shifts, self._timer.mask)
        before, after = steps[0].before, steps[-1].after
        if story.scrolled:
            lines = [f"the view scrolled{narrator.timing(story.scrolled)}"]
            lines += narrator.lines(story, limit - 1)
        elif not (lines := narrator.lines(story, limit)):
            # Too little to follow, or a change in the bar that no bar makes: the bare cells, then.
            odd = len(steps) == 1 and steps[0].effect == "board"
            found = diff(before, after, ignore=None if odd else self._timer.mask)
            patches: list[tuple[Change, list[int]]] = [
                (change, []) for change in found if change.to is None
            ]
            lines = narrator.lines(replace(story, changes=patches), limit)
            if found.box and not lines:
                lines = [f"cells changed in {narrator.span(found.box)}"]
        changes = [change for change, _ in story.changes]
        news = None if steps[-1].outcome else self._news(after, changes, bool(story.scrolled))
        return lines, news

    def _unfollowed(self, steps: Sequence[Step], first: int) -> str:
        found = diff(steps[0].before, steps[-1].after, ignore=self._timer.mask)
        net = f"changed {self._narrator().span(found.box)}" if found.box else "changed nothing"
        return f"In sum, the actions before {first} {net}. From there:"

    def _news(self, grid: Grid, changes: list[Change], scrolled: bool) -> str | None:
        if not (news := self._in_level.learn_changes(grid, self._timer.mask, changes, scrolled)):
            return None
        self._in_game.learn_changes(grid, self._timer.mask, changes, scrolled)
        self.told_news = True
        return self._narrator().news(news)

    def _narrator(self, steps: Sequence[Step] = (), first: int = 1) -> Narrator:
        return Narrator(steps, self._symbols, self.tiling, self.window, first)


def _no_effect(steps: Sequence[Step]) -> str:
    ticked = any(step.effect == "timer" for step in steps)
    words = "Only the timer bar changed" if ticked else "Nothing changed"
    # A refused move may show why in its animation, and nowhere else.
    if shown := next((step for step in reversed(steps) if _is_animated(step)), None):
        words += f", but trace({shown.index}) shows an animation"
    return f"{words}."


def _is_animated(step: Step) -> bool:
    """Whether some frame shows what neither end of the step does."""
    ends = (step.before.tobytes(), step.after.tobytes())
    return any(frame.tobytes() not in ends for frame in step.frames[:-1])
