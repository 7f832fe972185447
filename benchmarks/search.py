"""`search` against a Python BFS written for the puzzle: `python -m benchmarks.search`.

The puzzle is block pushing with a goal that cannot be met, so every search sees every state.
Times are CPU seconds, the best of `--rounds` rounds taken in turn.
"""

import argparse
import resource
import time
from collections import deque

import numpy as np

from blindplay.planning.search import search

ROOM = [
    "############",
    "#..........#",
    "#..$....#..#",
    "#.....$....#",
    "#.#........#",
    "#...$....#.#",
    "#@.........#",
    "#..........#",
    "############",
]
CROWDED = [*ROOM[:6], "#@.....$...#", *ROOM[7:]]  # one more block


def read(level):
    """Walls, the player, the blocks and the moves, with a position as one number."""
    cells, width = "".join(level), len(level[0])
    blocks = [place for place, cell in enumerate(cells) if cell == "$"]
    moves = {"up": -width, "down": width, "left": -1, "right": 1}
    return [cell == "#" for cell in cells], cells.index("@"), blocks, moves


def with_tuples(level):
    walls, player, blocks, moves = read(level)
    targets = frozenset(range(len(blocks)))  # inside the wall

    def step(state, action):
        player, blocks = state
        move = moves[action]
        player += move
        if walls[player]:
            return None
        if player in blocks:
            if walls[player + move] or player + move in blocks:
                return None
            blocks = blocks - {player} | {player + move}
        return player, blocks

    return (player, frozenset(blocks)), step, lambda state: state[1] == targets, list(moves)


def with_arrays(level):
    """The state is the player, then the blocks in order."""
    walls, player, blocks, moves = read(level)
    walls = np.array(walls)
    count = len(blocks)

    def block_at(state, place):
        for block in range(1, count + 1):
            if state[block] == place:
                return block
        return 0

    def step(state, action):
        move = moves[action]
        player = state[0] + move
        if walls[player]:
            return None
        after = state.copy()
        after[0] = player
        block = block_at(state, player)
        if block:
            if walls[player + move] or block_at(state, player + move):
                return None
            after[block] = player + move
            while block > 1 and after[block - 1] > after[block]:
                after[block - 1], after[block] = after[block], after[block - 1]
                block -= 1
            while block < count and after[block + 1] < after[block]:
                after[block + 1], after[block] = after[block], after[block + 1]
                block += 1
        return after

    return np.array([player, *blocks]), step, lambda state: state[count] < count, list(moves)


def own_bfs(start, step, goal, actions):
    """The usual loop, with what it takes to recover a plan. Gives the number of states."""
    came_from = {start: None}
    queue = deque([start])
    while queue:
        state = queue.popleft()
        if goal(state):
            break
        for action in actions:
            after = step(state, action)
            if after is not None and after not in came_from:
                came_from[after] = (state, action)
                queue.append(after)
    return len(came_from)


def timed(function):
    began = time.process_time()
    states = function()
    return time.process_time() - began, states


def speed(rounds):
    tuples, arrays = with_tuples(ROOM), with_arrays(ROOM)
    roomy = {"seconds": 3600, "memory_mb": 8000}
    searches = {
        "Python BFS": lambda: own_bfs(*tuples),
        "plain search": lambda: search(*tuples, **roomy).states,
        "compiled search": lambda: search(*arrays, compiled=True, **roomy).states,
    }
    first, _ = timed(searches["compiled search"])
    laps = [{name: timed(run) for name, run in searches.items()} for _ in range(rounds)]
    best = {name: min(lap[name] for lap in laps) for name in searches}
    best["the first, with compiling"] = first, best["compiled search"][1]
    assert len({states for _, states in best.values()}) == 1, best
    for name, (seconds, states) in best.items():
        ratio = best["Python BFS"][0] / seconds
        print(f"{name:25} {states:>11,} states {seconds:7.2f} s {ratio:6.2f}x")


def capacity():
    seconds, result = timed(lambda: search(*with_arrays(CROWDED), compiled=True, seconds=3600))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{result.states:,} states in {seconds:.1f} s; the process peaked at {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument(
        "--capacity", action="store_true", help="search a puzzle of tens of millions of states"
    )
    options = parser.parse_args()
    capacity() if options.capacity else speed(options.rounds)
