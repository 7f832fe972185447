"""`search` against breadth-first searches written for the puzzle: `python -m benchmarks.search`.

The puzzle is block pushing with a goal that cannot be met, so every search sees every state.
Times are CPU seconds. Each search has a new process, and `search` is called as a player calls it,
so its first time counts the plain start, importing the compiler and compiling.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from blindplay.planning.search import search

SMALL = [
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
ROOMS = {
    "small": SMALL,
    "minute": [*SMALL[:4], "#.#....$...#", SMALL[5], "#@..########", SMALL[-1]],
    "large": [*SMALL[:6], "#@.....$...#", *SMALL[7:]],
}
ROOMY = {"seconds": 3600, "memory_mb": 8000}


def read(level):
    """Walls, the player, the blocks and the moves, with a position as one number."""
    cells, width = "".join(level), len(level[0])
    blocks = [place for place, cell in enumerate(cells) if cell == "$"]
    moves = {"up": -width, "down": width, "left": -1, "right": 1}
    return [cell == "#" for cell in cells], cells.index("@"), blocks, moves


def with_tuples(level):
    """The state is ((row, col), frozenset of (row, col))."""

    def find(symbol):
        return [(r, c) for r, row in enumerate(level) for c, x in enumerate(row) if x == symbol]

    walls, targets = set(find("#")), frozenset(find("#")[: len(find("$"))])
    moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

    def step(state, action):
        (row, col), blocks = state
        d_row, d_col = moves[action]
        player = row + d_row, col + d_col
        if player in walls:
            return None
        if player in blocks:
            beyond = player[0] + d_row, player[1] + d_col
            if beyond in walls or beyond in blocks:
                return None
            blocks = blocks - {player} | {beyond}
        return player, blocks

    return (*find("@"), frozenset(find("$"))), step, lambda s: s[1] == targets, list(moves)


def with_bitmasks(level):
    """The state is the player's place, and a bit for each block's: over 64 bits."""
    walls, player, blocks, moves = read(level)

    def step(state, action):
        player, blocks = state
        move = moves[action]
        player += move
        if walls[player]:
            return None
        if blocks >> player & 1:
            if walls[player + move] or blocks >> (player + move) & 1:
                return None
            blocks ^= 1 << player | 1 << (player + move)
        return player, blocks

    return (player, sum(1 << block for block in blocks)), step, lambda s: s[1] == 15, list(moves)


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


FORMS = {"tuples": with_tuples, "bitmasks": with_bitmasks, "arrays": with_arrays}


def timed(function):
    began = time.process_time()
    states = function()
    return time.process_time() - began, states


def by_hand(form, room):
    return timed(lambda: own_bfs(*FORMS[form](room)))


def by_search(form, room):
    """The first search of a process, and then one that is timed once it is compiled."""
    puzzle = FORMS[form](room)
    first = timed(lambda: search(*puzzle, **ROOMY).states)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    begun = search(*puzzle, compiled=True, seconds=0.001)
    assert begun.compiled and begun.states < first[1] / 20, begun
    return first, timed(lambda: begun.more(**ROOMY).states), peak


def in_cpp(room):
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("search_bfs.cpp"), f"{folder}/bfs"
        subprocess.run(["g++", "-std=c++17", "-O2", "-o", program, source], check=True)
        seconds, states = subprocess.check_output([program, *room]).split()
    return float(seconds), int(states)


def apart(function, *arguments):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--room", choices=ROOMS, default="small")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--alone", action="store_true", help="time only `search`")
    options = parser.parse_args()
    room, counts = ROOMS[options.room], set()
    cpp = in_cpp(room) if shutil.which("g++") and not options.alone else None
    if cpp:
        print(f"C++ BFS: {cpp[1]:,} states, {cpp[0]:.2f} s")
        counts.add(cpp[1])
    for form in options.forms:
        (first, states), (again, _), peak = apart(by_search, form, room)
        counts.add(states)
        line = f"{form}: {states:,} states, peak {peak / 1e6:.0f} MB, {first:.2f} s with compiling"
        line += f", {again:.2f} s once compiled"
        if cpp:
            line += f" ({again / cpp[0]:.2f} of C++'s time)"
        if form != "arrays" and not options.alone:  # nobody writes a BFS over arrays
            python, states = apart(by_hand, form, room)
            counts.add(states)
            line += f"; Python BFS {python:.1f} s: {python / first:.1f}x and {python / again:.1f}x"
        print(line, flush=True)
    assert len(counts) == 1, counts


if __name__ == "__main__":
    main()
