"""Following things through a batch of actions, one step at a time.

Two boards that are many actions apart cannot say which of two like sprites went where. So moves
are read from each step and linked into tracks. All else is read from the batch's two ends, with
the movers lifted off, so that what they only passed over is no change.
"""

from collections.abc import Sequence

import numpy as np

from blindplay.core.actions import ARROWS
from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.bitboard import BitBoard, Cells, first_bit, joined, without
from blindplay.perception.changes import Change
from blindplay.perception.diff import in_new_view
from blindplay.perception.grids import UNKNOWN, Box, Point
from blindplay.perception.matching import SPECK, Matching, Motion
from blindplay.perception.motions import find_motions, without_doubtful
from blindplay.perception.reading import beneath, changes_of
from blindplay.perception.scroll import overlap
from blindplay.perception.sprites import Known, Sprite
from blindplay.perception.story import Story, Track
from blindplay.perception.turns import find_turns

MAX_SPRITES = 16  # that are remembered

_BLANK = np.int8(UNKNOWN)


class Tracker:
    """Remembers, from batch to batch, which sprites move and what they stand on."""

    def __init__(self) -> None:
        self._sprites: Known = {}  # the latest to move last
        self._under: Grid | None = None
        self._next = -1  # the index of the step that `_under` is the ground for

    def follow(self, steps: Sequence[Step], shifts: Sequence[Point | None], ignore: Mask) -> Story:
        """Follow consecutive steps of one life. `shifts` is how far each scrolled the view."""
        under = self._under if steps[0].index == self._next else None
        batch = _Batch(steps[0].before, ignore, under, self._sprites)
        for number, step in enumerate(steps):
            if step.effect == "board":
                batch.advance(number, step, shifts[number])
        self._under, self._next = batch.under, steps[-1].index + 1
        return batch.story()


class _Batch:
    def __init__(self, first: Grid, ignore: Mask, under: Grid | None, sprites: Known) -> None:
        self._ignore, self._sprites = ignore, sprites
        self._board = BitBoard(self._masked(first))
        self._base = self._board.grid.copy()  # the first board, without the things that moved
        self.under = np.full_like(first, UNKNOWN) if under is None else under  # the movers' ground
        self._visited = np.zeros_like(ignore)
        self._tracks: list[Track] = []
        self._log: list[tuple[int, Cells, Cells]] = []  # each step's other changes, and arrivals
        self._bared: list[tuple[Change, list[int]]] = []
        self._scrolled: list[int] = []

    def advance(self, number: int, step: Step, shift: Point | None) -> None:
        before, after = self._board, BitBoard(self._masked(step.after))
        self._board = after
        if shift:
            self._scrolled.append(number)
            self._follow_scroll(number, before, shift)
            return
        found = find_motions(
            Matching(before, after, ARROWS.get(step.action, (0, 0))), self._sprites
        )
        if step.action.position:
            found = without_doubtful(found)
        live = self._live()
        held = joined(track.cells for track in live)
        motions = [m for m in found.motions if m.offset or m.source & held]
        for motion in motions:
            self._learn(before, motion)
        unknown = self.under < 0
        self._lift(before, motions)
        moved = self._link(number, before, motions, live)
        for track in self._live():
            if track not in moved and track.cells & found.changed:
                self._look_again(number, track, found.entered)
        swept = joined(before.frame(m.source) | before.frame(m.target) for m in motions)
        self._log.append((number, without(found.changed, swept), found.entered))
        self._note_beneath(number, found, moved, unknown)

    def story(self) -> Story:
        board, live = self._board, self._live()
        cells = joined(track.cells for track in live)
        last = np.where(board.mask(cells), self.under, board.grid)
        hidden = (last < 0) | (self._base < 0)
        first, last = (np.where(hidden, _BLANK, grid) for grid in (self._base, last))
        net = Matching(BitBoard(first), BitBoard(last))
        if net.changed and not net.redrawn:
            find_turns(net, in_place=True)
        changes, told = [], 0
        for change in changes_of(net):
            area = board.rectangle(change.box) | board.rectangle(change.to or change.box)
            told |= area
            # A speck that differs only from the ground as remembered is likelier a wrong memory.
            steps = self._steps_at(area & net.changed)
            if steps or change.size >= SPECK or self._scrolled:
                changes.append((change, steps))
        changes += self._bared
        changes = [each for each in changes if not any(t.box.holds(each[0].box) for t in live)]
        tracks = [t for t in self._tracks if t.moves and (t.lost is None or t.box.area > SPECK)]
        return Story(tracks, changes, self._flickers(told), self._scrolled).untangled()

    def _masked(self, grid: Grid) -> Grid:
        return np.where(self._ignore, _BLANK, grid)

    def _live(self) -> list[Track]:
        return [track for track in self._tracks if track.lost is None]

    def _learn(self, before: BitBoard, motion: Motion) -> None:
        known = self._sprites
        if not motion.offset:
            return
        sprite = Sprite.of(self._board, motion.target)
        if not motion.exact:
            glimpsed = [s for s, start in known.items() if s.shown(before, start) == motion.source]
            for whole in glimpsed:
                known[whole] += before.bits(motion.offset)
            if glimpsed or sprite != Sprite.of(before, motion.source):
                return
        if sprite.size <= SPECK and sprite.copies(self._board) > 1:
            return
        if known.pop(sprite, None) is None:
            # One that holds this sprite was two things that moved side by side.
            for pair in [other for other in known if other.size <= 3 * sprite.size]:
                if pair.holds(sprite):
                    del known[pair]
        known[sprite] = first_bit(motion.target)
        if len(known) > MAX_SPRITES:
            del known[next(iter(known))]

    def _lift(self, before: BitBoard, motions: list[Motion]) -> None:
        """Take the movers off the first board, and remember the ground that they go on to."""
        source = before.mask(joined(motion.source for motion in motions))
        target = before.mask(joined(motion.target for motion in motions))
        np.copyto(self._base, self.under, where=source > self._visited)
        self._visited |= source | target
        ground = np.where(source, self.under, before.grid)
        self.under = np.where(target, ground, np.where(source, _BLANK, self.under))
        np.copyto(self._base, self._board.grid, where=(self._base < 0) & (source > target))

    def _link(
        self, number: int, before: BitBoard, motions: list[Motion], live: list[Track]
    ) -> list[Track]:
        """Extend the tracks by the motions, and return those that moved."""
        moved: list[Track] = []
        places = [(track, track.cells) for track in live]
        for motion in motions:
            own, parts, whole = _owners(before, motion.source, places)
            riders = joined(cells for _, cells in parts)
            for track, cells in parts:
                if track not in moved:
                    self._move(number, track, before.carried(cells, motion.offset), motion)
                    moved.append(track)
            target = motion.target
            if own is None or own in moved:
                source = without(motion.source, riders)
                if source.bit_count() * 3 < motion.source.bit_count():
                    continue
                target = without(target, before.carried(riders, motion.offset)) or target
                colours = before.colours(source)
                box = before.box(source)
                own = Track(source, box, box, colours, colours)
                self._tracks.append(own)
                if whole:  # it leaves a thing that it has gone with so far
                    own.moves = {n: offset for n, offset in whole.moves.items() if n < number}
                    own.start = box.moved(_back(own.moves))
                    if whole not in moved and (rest := without(whole.cells, source)):
                        whole.cells, whole.box = rest, before.box(rest)
                        whole.start = whole.box.moved(_back(whole.moves))
                        whole.old = whole.new = before.colours(rest)
            self._move(number, own, target, motion)
            moved.append(own)
        return moved

    def _move(self, number: int, track: Track, target: Cells, motion: Motion) -> None:
        track.cells, track.box = target, self._board.box(target)
        track.new, track.covers = self._board.colours(target), None
        track.turned |= bool(motion.degrees) or motion.verb != "moved"
        if motion.offset:
            track.moves[number] = motion.offset

    def _look_again(self, number: int, track: Track, entered: Cells) -> None:
        """A thing changed without a move: it was redrawn where it stands, or is no longer there."""
        board, cells = self._board, without(track.cells, entered)
        shown = int(np.count_nonzero(board.mask(cells) & (board.grid != self.under)))
        kept = cells & board.planes.get(track.new[0], 0)
        known = not (board.mask(cells) & (self.under < 0)).any()
        if 2 * max(shown * known, kept.bit_count()) > track.cells.bit_count():
            track.new = board.colours(cells)
        else:
            track.lost = number

    def _note_beneath(
        self, number: int, found: Matching, moved: list[Track], unknown: Mask
    ) -> None:
        for change in beneath(found) if moved else ():
            if change.kind == "covered":
                for track in moved:
                    if track.box.holds(change.box) and not track.covers:
                        track.covers = change
            elif unknown[change.box.slices].all() and any(t.start.holds(change.box) for t in moved):
                self._bared.append((change, []))

    def _steps_at(self, cells: Cells) -> list[int]:
        """When some cells changed; for what a mover took away, when it came."""
        steps = [number for number, changed, _ in self._log if changed & cells]
        return steps or [number for number, _, entered in self._log if entered & cells][:1]

    def _flickers(self, told: Cells) -> list[tuple[Box, list[int]]]:
        cells = joined(changed for _, changed, _ in self._log)
        told |= joined(track.cells for track in self._tracks)
        board, flickers = self._board, []
        for area in board.clusters(cells | cells << 1 | cells << board.stride):
            if area & cells and not area & told and len(steps := self._steps_at(area)) > 2:
                flickers.append((board.box(area & cells), steps))
        return flickers

    def _follow_scroll(self, number: int, before: BitBoard, shift: Point) -> None:
        """Carry all that is known into the new view. Only known sprites are followed there."""
        after, changed = self._board, before.differences(self._board)
        view, live = before.box(changed), self._live()
        motions: list[Motion] = []
        for sprite in self._sprites:
            was, now = sprite.places(before), sprite.places(after)
            if was.bit_count() == now.bit_count() == 1:
                source, target = sprite.cells << first_bit(was), sprite.cells << first_bit(now)
                rows, cols = before.offset(first_bit(was), first_bit(now))
                offset = rows - shift[0], cols - shift[1]
                fresh = not any(source & motion.source for motion in motions)
                if fresh and (was != now or view.holds(before.box(source))):
                    motions.append(Motion(source, target, offset if any(offset) else None))
        held = joined(track.cells for track in live)
        motions = [motion for motion in motions if motion.offset or motion.source & held]
        moved = self._link(number, before, motions, live)
        for track in self._tracks:
            track.start = track.start.moved(shift)
            if track not in moved:
                track.box, track.cells = track.box.moved(shift), 0
                track.lost = number if track.lost is None else track.lost
        left = before.mask(joined(motion.source for motion in motions))
        np.copyto(self._base, self.under, where=left > self._visited)
        came, went = overlap(self._base.shape, shift)
        base = np.full_like(self._base, UNKNOWN)
        base[went] = self._base[came]
        unsure = (base < 0) | (in_new_view(before.grid, after.grid, shift)[0] < 0)
        self._base = np.where(unsure, after.grid, base)
        self.under, self._visited = np.full_like(base, UNKNOWN), np.zeros_like(self._visited)
        self._base[after.mask(joined(motion.target for motion in motions))] = UNKNOWN
        self._log.clear()
        self._bared.clear()


def _owners(
    board: BitBoard, source: Cells, places: list[tuple[Track, Cells]]
) -> tuple[Track | None, list[tuple[Track, Cells]], Track | None]:
    """The track of just these cells, those of things among them, and one that they are part of."""
    own = whole = None
    parts, size, main = [], source.bit_count(), board.colours(source)[0]
    for track, cells in places:
        if not (shared := (cells & source).bit_count()):
            continue
        # A thing that is partly hidden keeps its main colour, and a good share of its cells.
        share = 3 if track.new[0] == main else 1.5
        most_of_source, most_of_track = shared * share >= size, shared * 1.5 >= cells.bit_count()
        if most_of_source and most_of_track and own is None:
            own = track
        elif most_of_track:
            parts.append((track, cells))
        elif most_of_source:
            whole = track
    return own, parts, whole


def _back(moves: dict[int, Point]) -> Point:
    return -sum(rows for rows, _ in moves.values()), -sum(cols for _, cols in moves.values())
