"""The explorer's loop: choose an untried move, walk to it, make it, and learn from it."""

from collections import deque
from dataclasses import replace
from random import Random

from blindplay.agents.explorer.chooser import Chooser
from blindplay.agents.explorer.goals import Goals
from blindplay.agents.explorer.graph import RESTART, Board, Graph
from blindplay.agents.explorer.moves import Move, Repertoire
from blindplay.agents.random import random_action
from blindplay.core.steps import Observation, Step
from blindplay.env.env import Env

# What a move gains by reaching a new board is 1.
GAIN_KNOWN_BOARD = 0.3
GAIN_NEW_ANIMATION = 0.7
GAIN_WIN = 3.0

LAST_MOMENTS = 2  # actions; a death with no more than these left is put down to the timer
SHORTEST_TIMER = 20  # actions
REDRAWN_STEPS = 100  # that are kept when the graph is drawn again around a new timer bar
SHAKE = 30  # random actions, once there is nothing left to try


class Explorer:
    """Searches each level's graph of boards, and carries what it learns to the next."""

    def play(self, env: Env) -> None:
        rng = Random(env.seed)
        repertoire, goals = Repertoire(rng), Goals()
        while True:
            if env.obs.state == "dead":
                env.act("reset")
            repertoire.begin_level()
            goals.begin_level()
            Search(env, repertoire, goals, rng).run()


class Search:
    """Ends when the level is won, or when its graph is used up and must have misled."""

    _here: Board

    def __init__(self, env: Env, repertoire: Repertoire, goals: Goals, rng: Random) -> None:
        self._env = env
        self._repertoire = repertoire
        self._goals = goals
        self._rng = rng
        self._start = env.obs
        self._recent: deque[tuple[Observation, Move, Observation]] = deque(maxlen=REDRAWN_STEPS)
        self._animations: set[bytes] = {bytes(env.obs.grid.size)}
        self._arrival: tuple[Board, Move] | None = None
        self._life = 0  # actions since the last reset
        self._longest_life = SHORTEST_TIMER
        self._draw_graph()

    def run(self) -> None:
        env = self._env
        while env.obs.level == self._start.level:
            if env.obs.state == "dead":
                self._make(RESTART)
                continue
            left = env.session.timer.actions_left(env.obs.grid)
            choice = self._chooser.choose(self._here, "reset" in env.obs.actions, left)
            if choice is None:
                self._shake()
                return
            route, untried = choice
            for move, expected in route.legs():
                if self._make(move) is not expected:
                    route.board.misses += 1
                    break
            else:
                self._make(untried)

    def _make(self, move: Move) -> Board | None:
        """Play a move and learn from it. Returns the board reached, if the level goes on."""
        env = self._env
        before = env.obs
        step = env.act(move.action)
        self._life += 1
        if step.outcome in ("level", "win"):
            self._learn_from_win(move, step, before)
            return None
        if env.session.timer.mask is not self._graph.mask:
            self._draw_graph(before)
        if step.outcome == "death":
            self._learn_from_death(move, step)
            return None
        boards = len(self._graph)
        there = self._graph.board(env.obs)
        if move is RESTART:
            self._graph.start, self._start, self._life = there, env.obs, 0
            self._arrival = None
        else:
            if move in self._here.untried:
                self._learn(move, step, there, is_new=len(self._graph) > boards)
            if there is not self._here:
                self._arrival = self._here, move
            self._graph.link(self._here, move, there)
            self._recent.append((before, move, env.obs))
        self._here = there
        return there

    def _learn(self, move: Move, step: Step, there: Board, is_new: bool) -> None:
        here = self._here
        if there is here:
            self._credit(move, 0, passed=False)
            move.own.gain += GAIN_NEW_ANIMATION * self._is_new_animation(step)
            return
        self._credit(move, 1 if is_new else GAIN_KNOWN_BOARD, passed=True)
        if is_new:
            there.assume(move.predict(here.pieces, here.kinds)[1])
        gone, come = here.pieces - there.pieces, there.pieces - here.pieces
        self._goals.saw_move(self._repertoire.learn(move, gone, come))
        if self._arrival and self._arrival[0] is there:
            move.inverse, self._arrival[1].inverse = self._arrival[1], move
        elif move.action.position and move.inverse and here.exits.get(move, there) is not there:
            move.inverse.inverse = None

    def _learn_from_death(self, move: Move, step: Step) -> None:
        """A move is deadly unless time ran out. With no bar to read, the longest life tells."""
        left = self._env.session.timer.actions_left(step.before)
        timed_out = self._life >= self._longest_life if left is None else left <= LAST_MOMENTS
        self._longest_life = max(self._longest_life, self._life)
        if timed_out:
            self._here.misses += 0.5
        else:
            self._credit(move, 0, passed=False)
            self._graph.link(self._here, move, None)

    def _learn_from_win(self, move: Move, step: Step, before: Observation) -> None:
        self._credit(move, GAIN_WIN, passed=True)
        if place := move.action.position:
            self._repertoire.winning_colours.add(int(step.before[place]))
        solved = self._graph.board(replace(before, grid=step.after))
        self._goals.learn_from_win(self._graph.start, (self._here, solved))

    def _credit(self, move: Move, gain: float, passed: bool) -> None:
        move.credit(gain)
        if terrain := self._graph.terrain(self._here, move):
            terrain.add(passed)

    def _is_new_animation(self, step: Step) -> bool:
        """A move that shows something new and then takes it back may be testing a solution."""
        midway = step.frames[len(step.frames) // 2]
        shown = self._env.session.timer.state_key((midway + 1) * (midway != step.after))
        is_new = shown not in self._animations
        self._animations.add(shown)
        return is_new

    def _draw_graph(self, now: Observation | None = None) -> None:
        self._graph = graph = Graph(self._start, self._env.session.timer, self._repertoire)
        for before, move, after in self._recent:
            graph.link(graph.board(before), move, graph.board(after))
        self._here = graph.board(now or self._start)
        self._chooser = Chooser(graph, self._repertoire, self._goals, self._rng)

    def _shake(self) -> None:
        """Random play finds what the graph cannot hold: hidden state, and unmarked places."""
        for _ in range(SHAKE):
            if self._env.act(random_action(self._env, self._rng)).outcome:
                return
        if "reset" in self._env.obs.actions:
            self._env.act("reset")
