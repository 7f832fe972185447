"""The part of a report that says what the actions did, and what of it is new."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from blindplay.core.steps import Grid, Step
from blindplay.perception.changes import Change
from blindplay.perception.diff import diff
from blindplay.perception.grids import Box, Point
from blindplay.perception.narration import Narrator
from blindplay.perception.novelty import Seen
from blindplay.perception.shifts import shift_of
from blindplay.perception.tiling import Tiling
from blindplay.perception.timer import TimerBar
from blindplay.perception.tracking import Tracker

LINES = 6
STEP_LINES = 3  # for one step among others
PROBE_RUNS = 12
SHORT_PROBE = 5  # steps; in a longer one, known actions are only the way to the next try
FOLLOWED_STEPS = 200  # the last of a longer batch


class Told(NamedTuple):
    lines: list[str]
    brief: list[str]  # in their place, if the board as it now is follows
    crowded: bool = False  # more changed than the lines can tell


class Effects:
    def __init__(self, timer: TimerBar, symbols: str) -> None:
        self._timer, self._symbols = timer, symbols
        self._tracker = Tracker()
        self._in_level = Seen()
        self._level = 0  # the one that `_in_level` is about
        self._tried: set[object] = set()  # the actions, and each level's colours and buttons
        self._first_tries: set[int] = set()  # the steps' indices
        self.told_news = False  # something new to this level was found since this was cleared
        self.scrolled = False  # in the steps that were last told
        self.tiling: Tiling | None = None  # of the map that the player reads, as it lies now
        self.window: Box | None = None  # the cells that the map covers

    def enter(self, level: int, grid: Grid) -> None:
        self._level, self._in_level = level, Seen()
        self._in_level.learn_board(grid, self._timer.mask)

    def observe(self, step: Step) -> None:
        """Follow the game from level to level. All else waits until a report is wanted."""
        if step.level != self._level:
            self.enter(step.level, step.before)
        clicked = step.action.position
        attempt = (step.level, step.before[clicked]) if clicked else step.action
        attempts: set[object] = {attempt}
        if clicked and step.effect == "board" and step.before[clicked] == step.after[clicked]:
            attempts.add((step.level, clicked))  # a button: ones that look alike do unlike things
        if not attempts <= self._tried:
            self._tried |= attempts
            self._first_tries.add(step.index)
        if step.next_level is not None:
            self.enter(step.level + 1, step.next_level)

    def novel(self, step: Step) -> str | None:
        """What one step brought that this level had not shown."""
        found = diff(step.before, step.after, ignore=self._timer.mask)
        return self._news(step.after, list(found), bool(found.scroll))

    def tell(self, steps: Sequence[Step], first: int) -> Told:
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
            lines.append(_no_effect(steps))
            return Told(lines, lines)
        runs = self._runs(steps)
        if self._is_probe(runs) and not self.scrolled:
            lines += self._one_by_one(runs, first)
            return Told(lines, lines)
        told, news = self._tell(narrator, shifts, LINES)
        end = _idle_lines(narrator, idle) + [f"New: {news}."] * bool(news)
        full = [f"- {line}" for line in told.lines] or ["The board changed, but ended as it began."]
        brief = [f"- {line}" for line in told.brief] if told.crowded or self.scrolled else full
        return Told(lines + full + end, lines + brief + end, told.crowded)

    def _is_probe(self, runs: list[list[Step]]) -> bool:
        """Some different actions, some tried for the first time: their sum would teach little."""
        tried = any(step.index in self._first_tries for run in runs for step in run)
        return tried and 1 < len(runs) <= PROBE_RUNS

    def _runs(self, steps: Sequence[Step]) -> list[list[Step]]:
        """The steps in groups: each action with its repeats, or the known way between two tries."""
        repeats = [list(run) for _, run in groupby(steps, lambda step: step.action)]
        if len(steps) <= SHORT_PROBE or all(step.action.position for step in steps):
            return repeats
        runs: list[list[Step]] = []
        for run in repeats:
            if runs and self._first_tries.isdisjoint((runs[-1][0].index, run[0].index)):
                runs[-1] += run
            else:
                runs.append(run)
        return runs

    def _one_by_one(self, runs: list[list[Step]], first: int) -> list[str]:
        lines = []
        for run in runs:
            narrator, first = self._narrator(run, first), first + len(run)
            told, news = self._tell(narrator, [None] * len(run), STEP_LINES)
            still = [number for number, step in enumerate(run) if step.effect != "board"]
            phrases, idle = told.lines, "no effect"
            if shown := next(filter(_is_animated, run), None):
                idle = f"no lasting effect, but trace({shown.index}) shows an animation"
            elif run[1:] and len(still) < len(run):
                idle = "ended as it began"
            if phrases and still:
                phrases = [*phrases, f"no effect on {narrator.when(still)}"]
            action = f"{run[0].action} x{len(run)}" if run[1:] else run[0].action
            if any(step.action != run[0].action for step in run):
                action = narrator.when(range(len(run)))
            lines.append(f"- {action}: {'; '.join(phrases) or idle}")
            lines += [f"  New: {news}."] * bool(news)
        return lines

    def _tell(
        self, narrator: Narrator, shifts: Sequence[Point | None], limit: int
    ) -> tuple[Told, str | None]:
        steps = narrator.steps
        story = self._tracker.follow(steps, shifts, self._timer.mask)
        before, after = steps[0].before, steps[-1].after
        scroll = [f"the view scrolled{narrator.timing(story.scrolled)}"] * bool(story.scrolled)
        if scroll:
            lines = scroll + narrator.lines(story, limit - 1)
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
        brief = scroll + narrator.main_paths(story)
        return Told(lines, brief, narrator.is_crowded(story, limit - len(scroll))), news

    def _unfollowed(self, steps: Sequence[Step], first: int) -> str:
        found = diff(steps[0].before, steps[-1].after, ignore=self._timer.mask)
        net = f"changed {self._narrator().span(found.box)}" if found.box else "changed nothing"
        return f"In sum, the actions before {first} {net}. From there:"

    def _news(self, grid: Grid, changes: list[Change], scrolled: bool) -> str | None:
        if not (news := self._in_level.learn_changes(grid, self._timer.mask, changes, scrolled)):
            return None
        self.told_news = True
        return self._narrator().news(news)

    def _narrator(self, steps: Sequence[Step] = (), first: int = 1) -> Narrator:
        return Narrator(steps, self._symbols, self.tiling, self.window, first)


def _idle_lines(narrator: Narrator, idle: list[int]) -> list[str]:
    """The actions that left the board as it was, among others that did not."""
    shown = [number for number in idle if _is_animated(narrator.steps[number])]
    still = [number for number in idle if number not in shown]
    lines = [f"No effect: {narrator.when(still)}."] if still else []
    if shown:
        trace = f"trace({narrator.steps[shown[-1]].index})"
        lines.append(f"Only an animation: {narrator.when(shown)}; see {trace}.")
    return lines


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
