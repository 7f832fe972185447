"""What a player is told after each call: what was played, what it changed, and what is new."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from PIL import Image

from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Observation, Step
from blindplay.env.effects import Effects, Told
from blindplay.env.own_view import Viewed
from blindplay.perception.board_printer import BoardPrinter
from blindplay.perception.grids import counted, some
from blindplay.perception.pictures import picture
from blindplay.perception.shifts import shift_of
from blindplay.perception.timer import TimerBar

NAMED_ACTIONS = 4
NAMED_STEPS = 5


class Reporter:
    def __init__(self, timer: TimerBar, symbols: str, pictures: bool) -> None:
        self._timer = timer
        self._symbols = symbols
        self._pictures = pictures
        self._effects = Effects(timer, symbols)
        self.boards = BoardPrinter(symbols)
        self._legal: set[str] = set()  # as last told
        self._named: set[int] = set()  # the colours
        self.scanned: list[int] = []  # the steps that `novel` has learned from, until cleared

    @property
    def told_news(self) -> bool:
        """Whether the last turn's report had something new to this level."""
        return self._effects.told_news

    def opening(self, obs: Observation) -> str:
        self._effects.enter(obs.level, obs.grid)
        self._named.clear()
        legend = self._new_colours(obs.grid)
        self._legal = set()
        lines = [self._status(obs), f"Colours, commonest first: {legend}."]
        lines.append("Reports give sizes as rows x cols, and a thing's place as its top left cell.")
        return "\n".join([*lines, self.boards.opening(obs.level, obs.grid)])

    def observe(self, step: Step) -> None:
        self._effects.observe(step)
        self.boards.observe(step, self._timer.mask)
        self._effects.tiling, self._effects.window = self.boards.tiling, self.boards.window

    def scrolled(self, step: Step) -> bool:
        if step.effect != "board" or step.action == "reset":
            return False
        return shift_of(step, self._timer.mask) is not None

    def novel(self, step: Step) -> str | None:
        """What the step brought that this level had not shown before."""
        if step.effect != "board" or step.outcome:
            return None
        self.scanned.append(step.index)
        return self._effects.novel(step)

    def turn(
        self,
        steps: Sequence[Step],
        obs: Observation,
        stopped: Sequence[str],
        view: Viewed | None = None,
    ) -> str:
        """The report of one call, in which `steps` were played."""
        self._effects.told_news = False
        lines = [f"Played {_actions(steps)}." if steps else "No action played."]
        lines += list(dict.fromkeys(stopped))[-3:]
        # The steps of the last life are told. A fatal one is among them, if play ended there.
        ends = [i for i, step in enumerate(steps) if step.outcome or step.action == "reset"]
        fatal = bool(steps) and steps[-1].outcome == "death"
        earlier = ends[:-1] if fatal else ends
        if earlier:
            lines += self._endings([steps[i] for i in earlier])
        start = earlier[-1] + 1 if earlier else 0
        told, board = Told([], []), ""
        if stretch := steps[start:]:
            told = self._effects.tell(stretch, start + 1)
        if obs.state == "playing":
            board = self.boards.news(obs.grid, self._timer.mask, told.crowded)
        changes = told.brief if board else told.lines
        changes = ["Since then:"] * bool(start and changes) + changes
        lines += view.lines(changes) if view else changes
        if steps and steps[0].index <= self._timer.last_lap <= steps[-1].index:
            lines.append("The timer bar emptied and started over, with no harm done.")
        if fatal:
            lines.append(self._death(steps[-1]))
        lines.append(self._status(obs))
        lines += [board] * bool(board)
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

    def _endings(self, ends: Sequence[Step]) -> list[str]:
        """The levels won, deaths and resets of a turn."""
        lines = []
        if wins := [step for step in ends if step.outcome in ("level", "win")]:
            step = wins[-1]
            levels = f"Levels {wins[0].level}-{step.level}" if wins[1:] else f"Level {step.level}"
            lines.append(f"{levels} won by {step.action} (history[{step.index}]).")
            if step.next_level is not None and (colours := self._new_colours(step.next_level)):
                lines.append(f"New colours: {colours}.")
        if deaths := [f"history[{step.index}]" for step in ends if step.outcome == "death"]:
            lines.append(f"Died at {some(deaths, NAMED_STEPS)}.")
        if not ends[-1].outcome:
            lines.append(f"Level {ends[-1].level} restarted.")
        return lines

    def _death(self, step: Step) -> str:
        timer = " as the timer ran out" if self._timer.is_running_out(step.before) else ""
        return f"Died on {step.action}{timer} (history[{step.index}])."

    def _status(self, obs: Observation) -> str:
        used = f"{counted(obs.actions_used, 'action')} used"
        if obs.state == "won":
            return f"The game is won: {counted(obs.levels, 'level')}, {used}."
        status = f"Level {obs.level} of {obs.levels}, {used}"
        if obs.state == "dead":
            return f'{status}. Only "reset" is accepted now: it restarts this level.'
        if (left := self._timer.actions_left(obs.grid)) is not None:
            # Only what the bar shows: nothing says beforehand whether it will start over.
            status += f", timer bar empty in about {counted(left, 'action')}"
        # Reset comes and goes with every level's first action, which is no news.
        legal = [name for name in obs.actions if name != "reset"]
        if set(legal) != self._legal:
            self._legal = set(legal)
            status += f". Actions: {', '.join(legal).replace('click', 'click(row, col)')}"
        return f"{status}."

    def _new_colours(self, grid: Grid) -> str:
        """A board's colours that have not been named yet, commonest first."""
        counts = np.bincount(grid.ravel())
        order = np.argsort(-counts, stable=True).tolist()
        new = [colour for colour in order if counts[colour] and colour not in self._named]
        self._named.update(new)
        return ", ".join(map(self._name, new))

    def _name(self, colour: int) -> str:
        number = f"={colour}" if self._symbols == LETTERS or colour > 9 else ""
        return f"{self._symbols[colour]}{number} {PALETTE[colour].name}"


def _actions(steps: Sequence[Step]) -> str:
    """The actions with repeats counted; of many, only their number."""
    runs = [(action, len(list(run))) for action, run in groupby(step.action for step in steps)]
    if len(runs) > NAMED_ACTIONS:
        return f"{len(steps)} actions"
    return ", ".join(f"{action} x{count}" if count > 1 else action for action, count in runs)
