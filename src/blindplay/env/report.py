"""What a player is told after each call: what was played, what it changed, and what is new."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from PIL import Image

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Observation, Step
from blindplay.perception.changes import Diff
from blindplay.perception.diff import diff
from blindplay.perception.grids import Box, counted, some
from blindplay.perception.novelty import Seen
from blindplay.perception.pictures import picture
from blindplay.perception.scroll import scroll
from blindplay.perception.text import short_text
from blindplay.perception.timer import TimerBar

DIFF_LINES = 6
NAMED_ACTIONS = 8
NAMED_STEPS = 5
LARGE_CHANGE = 512  # cells
PROBE_STEPS = 5
STEP_LINES = 3  # for one step among others


class Reporter:
    def __init__(self, timer: TimerBar, symbols: str, pictures: bool) -> None:
        self._timer = timer
        self._symbols = symbols
        self._pictures = pictures
        self._in_game = Seen(symbols)
        self._in_level = Seen(symbols)
        self._level = 0  # the one that `_in_level` is about
        self._level_news: str | None = None  # what the latest level's first board brought
        self._legal: set[str] = set()  # as last told
        self._trace_offered = False
        self.told_news = False  # the last turn's report had something new to this level
        self._tried: set[object] = set()  # the actions, and for clicks each level's colours
        self._last_first_try = -1  # a step's index
        self.scanned: list[int] = []  # the steps that `novel` has learned from, until cleared

    def opening(self, obs: Observation) -> str:
        self._enter(obs.level, obs.grid)
        counts = np.bincount(obs.grid.ravel())
        legend = ", ".join(
            self._name(c) for c in np.argsort(-counts, stable=True).tolist() if counts[c]
        )
        self._legal = set()
        lines = [self._status(obs), f"Colours, commonest first: {legend}."]
        lines.append("Reports give sizes as rows x cols, and a thing's place as its top left cell.")
        lines.append(
            "A board is printed at each new level or view. Column numbers read downwards, equal "
            "rows share a line, and ... continues a colour to the right edge."
        )
        return "\n".join([*lines, self._board(obs.grid)])

    def observe(self, step: Step) -> None:
        """Follow the game from level to level. All else waits until a report is wanted."""
        if step.level != self._level:
            self._enter(step.level, step.before)
        clicked = step.action.position
        attempt = (step.level, step.before[clicked]) if clicked else step.action
        if attempt not in self._tried:
            self._tried.add(attempt)
            self._last_first_try = step.index
        if step.next_level is not None:
            self._in_game.learn_board(step.after, self._timer.mask)
            self._enter(step.level + 1, step.next_level)

    def scrolled(self, step: Step) -> bool:
        if step.effect != "board" or step.action == "reset":
            return False
        pairs = [(step.before, step.after)]
        if len(step.frames) > 1 and _is_large(step):
            pairs += pairwise(step.frames)  # a long scroll leaves its two ends nothing in common
        return any(scroll(before, after, self._timer.mask) for before, after in pairs)

    def novel(self, step: Step) -> str | None:
        """What the step brought that this level had not shown before."""
        if step.effect != "board" or step.outcome:
            return None
        self.scanned.append(step.index)
        return self._news(step.after, self._diff(step.before, step.after))

    def turn(self, steps: Sequence[Step], obs: Observation, stopped: Sequence[str]) -> str:
        """The report of one call, in which `steps` were played."""
        self.told_news = False
        lines = [f"Played {_actions(steps)}." if steps else "No action played."]
        lines += list(dict.fromkeys(stopped))[-3:]
        ends = [i for i, step in enumerate(steps) if step.outcome or step.action == "reset"]
        if ends:
            lines += self._endings([steps[i] for i in ends], obs)
        stretch = steps[ends[-1] + 1 :] if ends else steps
        if self._is_probe(stretch):
            lines += self._one_by_one(stretch)
        elif stretch:
            lead = "Since then" if ends else "In all" if steps[1:] else ""
            lines += self._stretch(stretch, lead)
        lines += self._animations(steps)
        lines.append(self._status(obs))
        if obs.state != "won" and any(step.outcome == "level" for step in steps):
            lines.append(self._board(obs.grid))
        return "\n".join(lines)

    def picture(self, steps: Sequence[Step], obs: Observation) -> Image.Image | None:
        """The board, if the steps changed it; after a won level, beside the winning frame."""
        if not self._pictures or all(step.effect != "board" for step in steps):
            return None
        for step in reversed(steps):
            if step.outcome == "level":
                labels = [f"level {step.level}: the winning frame", f"level {obs.level}: now"]
                return picture([step.after, obs.grid], labels=labels)
        return picture(obs.grid)

    def _enter(self, level: int, grid: Grid) -> None:
        self._level, self._in_level = level, Seen(self._symbols)
        self._in_level.learn_board(grid, self._timer.mask)
        self._level_news = self._in_game.learn_board(grid, self._timer.mask)

    def _endings(self, ends: Sequence[Step], obs: Observation) -> list[str]:
        """The levels won, deaths and resets of a turn. The last win and death are told fully."""
        wins = [step for step in ends if step.outcome in ("level", "win")]
        lines = self._win(wins, obs) if wins else []
        deaths = [step for step in ends if step.outcome == "death"]
        if deaths and not (wins and wins[-1].index > deaths[-1].index):
            lines += self._death(deaths.pop())
        if deaths:
            named = [f"history[{step.index}]" for step in deaths]
            lines.append(f"Died earlier at {some(named, NAMED_STEPS)}.")
        if not ends[-1].outcome:
            lines.append(f"Level {ends[-1].level} restarted.")
        return lines

    def _death(self, step: Step) -> list[str]:
        timer = " as the timer ran out" if self._timer.is_running_out(step.before) else ""
        return self._deed(f"Died on {step.action}{timer}", step)

    def _win(self, wins: Sequence[Step], obs: Observation) -> list[str]:
        step = wins[-1]
        levels = f"Levels {wins[0].level}-{step.level}" if wins[1:] else f"Level {step.level}"
        lines = self._deed(f"{levels} won by {step.action}", step)
        if step.next_level is not None:
            lines.append("State briefly the rules that you learned.")
            news = self._level_news or "no colour, and no one-colour shape"
            lines.append(f"New on level {step.level + 1}: {news}.")
        return lines

    def _deed(self, what: str, step: Step) -> list[str]:
        """One step that matters, with what it changed."""
        found = self._diff(step.before, step.after)
        heading = f"{what} (history[{step.index}])"
        return [f"{heading}:", *_bullets(found, STEP_LINES)] if found else [f"{heading}."]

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
            found = self._diff(step.before, step.after)
            words = "; ".join(found.lines(STEP_LINES)) if found else "no effect on the board"
            lines.append(f"- {step.action}: {words}")
            if found and (news := self._news(step.after, found)):
                lines.append(f"  New in this level: {news}.")
        return lines

    def _stretch(self, steps: Sequence[Step], lead: str) -> list[str]:
        """Steps within one life: their net change, and those that did nothing."""
        idle = [step for step in steps if step.effect != "board"]
        if len(idle) == len(steps):
            ticked = any(step.effect == "timer" for step in steps)
            words = "only the timer bar changed." if ticked else "nothing changed."
            return [f"{lead}, {words}" if lead else words.capitalize()]
        after = steps[-1].after
        found = self._diff(steps[0].before, after)
        unaligned = found and not found.scroll
        if unaligned and (scrolls := [s for s in steps if _is_large(s) and self.scrolled(s)]):
            # The two ends have too little in common: any moves read from them would be false.
            when = some(_spans(scrolls), NAMED_STEPS)
            lines = [f"The view scrolled on {when}. It now shows:", self._board(after)]
        elif found:
            lines = [f"{lead}:"] * bool(lead) + _bullets(found)
            if news := self._news(after, found):
                lines.append(f"New in this level: {news}.")
            lines += self._come_into_view(after, found)
        elif len(steps) > 1:
            lines = ["The board changed, but ended as it began."]
        else:
            lines = _bullets(diff(steps[0].before, after, symbols=self._symbols))
        if idle:
            lines.append(f"No effect on the board: {some(_spans(idle), NAMED_STEPS)}.")
        return lines

    def _come_into_view(self, grid: Grid, found: Diff) -> list[str]:
        if not found.scroll:
            return []
        (top, bottom), (left, right) = map(_bared, found.scroll)
        strip = None if all(found.scroll) else Box(top, left, bottom, right)
        return ["Come into view:", self._board(grid, strip)]

    def _board(self, grid: Grid, crop: Box | None = None) -> str:
        return short_text(grid, self._symbols, crop)

    def _animations(self, steps: Sequence[Step]) -> list[str]:
        animated = [step for step in steps if _is_animated(step)]
        if not animated:
            return []
        longest = max(reversed(animated), key=lambda step: len(step.frames))
        several = f"{len(animated)} steps, the longest " if animated[1:] else ""
        line = f"Animated: {several}history[{longest.index}] ({len(longest.frames)} frames)."
        if not self._trace_offered:
            self._trace_offered = True
            line += f" trace(history[{longest.index}]) describes it."
        return [line]

    def _status(self, obs: Observation) -> str:
        used = f"{counted(obs.actions_used, 'action')} used"
        if obs.state == "won":
            return f"The game is won: {counted(obs.levels, 'level')}, {used}."
        status = f"Level {obs.level} of {obs.levels}, {used}"
        if obs.state == "dead":
            return f'{status}. Only "reset" is accepted now: it restarts this level.'
        if (left := self._timer.actions_left(obs.grid)) is not None:
            status += f", about {left} left on the timer"
        # Reset comes and goes with every level's first action, which is no news.
        legal = [name for name in obs.actions if name != "reset"]
        if set(legal) != self._legal:
            self._legal = set(legal)
            status += f". Actions: {', '.join(legal).replace('click', 'click(row, col)')}"
        return f"{status}."

    def _diff(self, before: Grid, after: Grid) -> Diff:
        return diff(before, after, ignore=self._timer.mask, symbols=self._symbols)

    def _news(self, grid: Grid, found: Diff) -> str | None:
        if news := self._in_level.learn_change(grid, self._timer.mask, found):
            self._in_game.learn_change(grid, self._timer.mask, found)
            self.told_news = True
        return news

    def _name(self, colour: int) -> str:
        number = f"={colour}" if self._symbols == LETTERS or colour > 9 else ""
        return f"{self._symbols[colour]}{number} {PALETTE[colour].name}"


def _actions(steps: Sequence[Step]) -> str:
    """The actions with repeats counted; of many, the first few and the last."""
    runs = [(action, len(list(run))) for action, run in groupby(step.action for step in steps)]
    named = [f"{action} x{count}" if count > 1 else action for action, count in runs]
    if len(named) > NAMED_ACTIONS:
        named = [*named[:3], "...", *named[-2:]]
    total = f"{len(steps)} actions: " if len(runs) > 1 else ""
    return total + ", ".join(named)


def _spans(steps: Sequence[Step]) -> list[str]:
    """Steps by action and place in the history; repeats that follow each other as one slice."""
    named = []
    for (action, _), run in groupby(enumerate(steps), lambda p: (p[1].action, p[1].index - p[0])):
        first, *rest = (step.index for _, step in run)
        named.append(f"{action} (history[{first}{f':{rest[-1] + 1}' if rest else ''}])")
    return named


def _bullets(found: Diff, limit: int = DIFF_LINES) -> list[str]:
    return [f"- {line}" for line in found.lines(limit)]


def _bared(shift: int) -> tuple[int, int]:
    """The first and last row, or column, that a shift brings in; with no shift, all."""
    return (BOARD_SIZE + shift if shift < 0 else 0), (shift if shift > 0 else BOARD_SIZE) - 1


def _is_large(step: Step) -> bool:
    return bool(np.count_nonzero(step.before != step.after) > LARGE_CHANGE)


def _is_animated(step: Step) -> bool:
    """Whether some frame shows what neither end of the step does."""
    if len(step.frames) < 2:
        return False
    ends = (step.before.tobytes(), step.after.tobytes())
    return any(frame.tobytes() not in ends for frame in step.frames[:-1])
