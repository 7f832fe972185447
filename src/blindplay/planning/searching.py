"""One search from start to end: plain at first, compiled if it goes on, and kept at a limit."""

import gc
import time
from dataclasses import replace
from typing import Any
from weakref import WeakSet

import numpy as np

from blindplay.planning.compiled.rules import NotCompiled
from blindplay.planning.plain import PlainSearch
from blindplay.planning.problem import Ending, Problem, Result, Why

# Most searches end before it would pay to compile them. numba, for arrays, is the slower.
PLAIN_SECONDS = 0.5
_LEAST_TO_COMPILE = {"values": 2, "arrays": 8}  # seconds
_AFTER_COMPILING = 1.0  # seconds of search, even where compiling has used up the time
_LEAST_SEEN = 2000  # states, from which their form is learnt
_WIDER = 4  # times, for a beam that has died out

# The one that can go on, while the player keeps its result: it may hold most of the memory.
_kept: "WeakSet[Search]" = WeakSet()


class Search:
    def __init__(self, problem: Problem, compiled: bool | None) -> None:
        self._problem, self._compiled = problem, compiled
        self._seconds = self._memory_mb = self._spent = 0.0
        self._start()

    def _start(self) -> None:
        self._plain: Any = PlainSearch(self._problem)
        self._engine: Any = self._plain
        self._obstacle = ""
        self._why: Why | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A saved search leaves out what it has seen, and starts again if asked to go on."""
        return vars(self) | {"_plain": None, "_engine": None}

    def __del__(self) -> None:
        self._release()

    def run(self, seconds: float | None, memory_mb: float | None) -> Result:
        """Search for so many more seconds of processor time."""
        self._seconds = self._seconds if seconds is None else seconds
        self._memory_mb = self._memory_mb if memory_mb is None else memory_mb
        if not (self._seconds > 0 and self._memory_mb > 0):
            raise ValueError("seconds and memory_mb must be above 0")
        while _kept:
            if (earlier := _kept.pop()) is not self:
                earlier._release()
        if self._why == "beam" and self._problem.beam:
            self._problem = replace(self._problem, beam=_WIDER * self._problem.beam)
        if self._engine is None:
            self._start()
        began, collecting = time.thread_time(), gc.isenabled()
        gc.disable()  # it would walk every state again and again, and find nothing to free
        try:
            ending = self._search(began + self._seconds)
        except BaseException:
            self._release()
            raise
        finally:
            if collecting:
                gc.enable()
        self._spent += time.thread_time() - began
        return self._result(ending)

    def _search(self, deadline: float) -> Ending:
        if self._engine is self._plain and self._compiled is not False and not self._obstacle:
            wait = 0 if self._compiled else min(PLAIN_SECONDS, self._seconds)
            why = self._advance(time.thread_time() + wait)
            while why == "time" and self._plain.count < _LEAST_SEEN and self._compiled:
                if time.thread_time() > min(deadline, deadline - self._seconds + PLAIN_SECONDS):
                    break
                why = self._advance(0)
            if why not in ("time", "memory") and not self._compiled:
                return self._plain.ending(why)  # type: ignore[no-any-return]
            if self._compile():
                least = min(self._seconds, _AFTER_COMPILING)
                deadline = max(deadline, time.thread_time() + least)
        try:
            return self._engine.ending(self._advance(deadline))  # type: ignore[no-any-return]
        except NotCompiled as error:
            self._engine, self._obstacle = self._plain, str(error)
        return self._search(deadline)

    def _compile(self) -> bool:
        """Whether it was tried."""
        kind = "arrays" if isinstance(self._problem.start, np.ndarray) else "values"
        if not self._compiled and self._spent + self._seconds < _LEAST_TO_COMPILE[kind]:
            return False
        from blindplay.planning.compiled.driver import CompiledSearch  # which loads LLVM

        try:
            self._engine = CompiledSearch(self._problem, self._plain.sample())
        except NotCompiled as error:
            self._obstacle = str(error)
        except MemoryError:
            self._obstacle = "there is no memory to compile in"
        return True

    def _advance(self, deadline: float) -> Why:
        engine = self._engine
        engine.memory = self._memory_mb * 1e6
        try:
            while not engine.ended and not (why := next(engine.progress, "memory")):
                if time.thread_time() > deadline:
                    return "time"
        except MemoryError:
            engine.give_up()
            return "memory"
        if not engine.ended and why != "memory":
            engine.ended = why
        return engine.ended or "memory"

    def _result(self, ending: Ending) -> Result:
        why, plan, state, states, cost = ending
        compiled, self._why = self._engine is not self._plain, why
        status = why if why == "found" or why == "exhausted" else "out of budget"
        limit = None if status == why else why
        matters = self._obstacle and (self._compiled or why in ("time", "memory"))
        note = f"Not compiled: {self._obstacle}." if matters else ""
        if why in ("time", "memory"):
            _kept.add(self)
        else:
            self._release()
        plan = [] if why == "exhausted" else plan
        go_on = self.run if limit else None
        model = (self._problem.parse, self._problem.step) if self._problem.parse else None
        return Result(
            status, plan, state, states, self._spent, compiled, limit, note, cost, model, go_on
        )

    def _release(self) -> None:
        for engine in filter(None, (self._plain, self._engine)):
            engine.progress.close()  # it refers to its engine, and so would wait for the collector
        self._plain = self._engine = None
