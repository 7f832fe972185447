"""Breadth-first search over a level's own rules."""

from collections.abc import Hashable

from blindplay.games.practice.rules import Move, Puzzle

# A layout that needs more is redrawn, which keeps opening a game quick.
MAX_STATES = 4000


def solve[State: Hashable](puzzle: Puzzle[State], longest: int) -> list[Move] | None:
    """A shortest winning plan, or None if none is found within `longest` moves."""
    if puzzle.won(puzzle.start):
        return []
    seen = {puzzle.start}
    frontier: list[tuple[State, list[Move]]] = [(puzzle.start, [])]
    for _ in range(longest):
        reached = []
        for state, plan in frontier:
            for move in puzzle.moves(state):
                after = puzzle.play(state, move)[-1]
                if after in seen:
                    continue
                seen.add(after)
                if puzzle.hopeless(after):
                    continue
                if puzzle.won(after):
                    return [*plan, move]
                reached.append((after, [*plan, move]))
        if len(seen) > MAX_STATES:
            break
        frontier = reached
    return None
