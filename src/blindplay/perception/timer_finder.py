"""Deciding which ticks belong to a timer bar, and where that bar lies.

A long thin line that loses its end is taken for a bar at once. Any other (short, dotted, or
growing over the background) has to tick several times in a row first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.timer_gauge import Gauge
from blindplay.perception.timer_ticks import NEAR_EDGE, Lane, Tick, find_ticks

MIN_LENGTH = 8  # cells
MIN_TICKS = 4  # that a bar must have room for
EVIDENT_NEAR_EDGE = 12  # the length at which one tick is enough
EVIDENT_INSIDE = 24
MAX_GAP = 3  # between the dots of a dotted bar
TRAIL_TICKS = 3  # in a row, by more than one action
TRAIL_TICKS_BY_ONE_ACTION = 6

_INDICES = np.arange(BOARD_SIZE**2).reshape(BOARD_SIZE, BOARD_SIZE)


@dataclass
class _Trail:
    """Ticks that followed one another along a lane."""

    last: Tick
    actions: list[str]
    heading: int = 0  # +1 or -1, from the second tick on
    gap: int = 0


class BarFinder:
    def __init__(self) -> None:
        self.start: Grid = np.zeros((BOARD_SIZE, BOARD_SIZE), np.int8)
        self._trails: dict[tuple[Lane, int, int], _Trail] = {}
        self._held_a_bar: dict[Lane, bool] = {}  # False where one was refuted

    def restart(self, start: Grid) -> None:
        """Take the first board of a level, on which bars are whole."""
        self.start = start
        self._trails.clear()

    def refute(self, lane: Lane) -> None:
        self._held_a_bar[lane] = False

    def find(self, step: Step, changed: Mask) -> list[Gauge]:
        """The bars that these changed cells give away."""
        gauges = []
        for tick in find_ticks(step.before, step.after, changed):
            trail = self._extend_trail(tick, step)
            if gauge := self._at_first_sight(tick, step) or self._from_trail(trail, step):
                self._held_a_bar[tick.lane] = True
                gauges.append(gauge)
        return gauges

    def _at_first_sight(self, tick: Tick, step: Step) -> Gauge | None:
        known = self._held_a_bar.get(tick.lane)
        line = tick.lane.of(step.before).tobytes()
        old = bytes([tick.old])
        heading = line.startswith(old, tick.stop) - line.endswith(old, 0, tick.start)
        if not heading or known is False:
            return None
        near_edge = tick.margin <= NEAR_EDGE
        length = MIN_LENGTH if known else EVIDENT_NEAR_EDGE if near_edge else EVIDENT_INSIDE
        if old * length not in tick.lane.of(self.start).tobytes() and old * length not in line:
            return None
        span = self._span(tick, step, heading, gap=0)
        if len(span) < max(length, MIN_TICKS * (tick.stop - tick.start)):
            return None
        if _slid(tick, step):
            return None
        if stands_out := _stands_out(tick, span, step.before):
            evident = near_edge or not _may_be_play(tick, step)
        else:
            whole_edge = tick.margin == 0 and len(span) == BOARD_SIZE
            evident = bool(known or whole_edge) and not _may_be_play(tick, step)
        trusted = stands_out and near_edge and len(span) > BOARD_SIZE // 2
        return _gauge(tick, span, trusted) if evident else None

    def _extend_trail(self, tick: Tick, step: Step) -> _Trail:
        key = (tick.lane, tick.old, tick.new)
        trail = self._trails.get(key)
        if trail and not _is_clicked(tick, step):
            last = trail.last
            heading = 1 if tick.start > last.start else -1
            gap = tick.start - last.stop if heading > 0 else last.start - tick.stop
            if (
                0 <= gap <= MAX_GAP
                and (trail.heading, trail.gap) in ((0, 0), (heading, gap))
                and tick.lane.of(step.before)[last.start] == tick.new
            ):
                trail.last, trail.heading, trail.gap = tick, heading, gap
                trail.actions.append(step.action)
                return trail
        trail = self._trails[key] = _Trail(tick, [step.action])
        return trail

    def _from_trail(self, trail: _Trail, step: Step) -> Gauge | None:
        tick, ticks = trail.last, len(trail.actions)
        if ticks < TRAIL_TICKS or _slid(tick, step):
            return None
        span = self._span(tick, step, trail.heading, trail.gap)
        if len(span) < max(MIN_LENGTH, MIN_TICKS * (tick.stop - tick.start)):
            return None
        trusted = len(set(trail.actions)) > 1
        if trusted or (
            ticks >= TRAIL_TICKS_BY_ONE_ACTION
            and tick.lane not in self._held_a_bar
            and (tick.margin <= NEAR_EDGE or _stands_out(tick, span, self.start))
        ):
            return _gauge(tick, span, trusted)
        return None

    def _span(self, tick: Tick, step: Step, heading: int, gap: int) -> NDArray[np.intp]:
        """The bar's places along the lane, in the order that they are spent."""
        line = tick.lane.of(step.before)
        ahead = (np.arange(BOARD_SIZE) - (tick.start if heading > 0 else tick.stop - 1)) * heading
        spent = (line == tick.new) & (tick.lane.of(self.start) == tick.old)
        places = np.flatnonzero(np.where(ahead >= 0, line == tick.old, spent))
        stretches = np.split(places, np.flatnonzero(np.diff(places) > gap + 1) + 1)
        return next(stretch for stretch in stretches if tick.start in stretch)[::heading]


def _gauge(tick: Tick, span: NDArray[np.intp], trusted: bool) -> Gauge:
    return Gauge(tick.lane, tick.lane.of(_INDICES)[span], tick.new, trusted)


def _stands_out(tick: Tick, span: NDArray[np.intp], grid: Grid) -> bool:
    """Whether the line is a thing of its own, and not the rim of something larger."""
    flanks = (n for n in (tick.band.start - 1, tick.band.stop) if 0 <= n < BOARD_SIZE)
    return all(
        2 * np.count_nonzero(Lane(tick.lane.vertical, n).of(grid)[span] == tick.old) < len(span)
        for n in flanks
    )


def _slid(tick: Tick, step: Step) -> bool:
    """Whether the lane gained elsewhere the colour that it lost here, as when a line moves."""
    before, after = tick.lane.of(step.before), tick.lane.of(step.after)
    return bool(((after == tick.old) & (before != tick.old)).any())


def _is_clicked(tick: Tick, step: Step) -> bool:
    return step.action.position is not None and tick.is_near(step.action.position)


def _may_be_play(tick: Tick, step: Step) -> bool:
    """Whether a click on the spot, or a thing that came from elsewhere, may explain the patch."""
    return _is_clicked(tick, step) or bool(
        ((step.before == tick.new) & (step.after != tick.new)).any()
    )
