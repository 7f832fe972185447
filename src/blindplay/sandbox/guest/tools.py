"""Perception and planning, with this game's board, history and timer bar filled in."""

import base64
import io
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from blindplay.core.actions import ARROWS, RESET
from blindplay.core.steps import Step
from blindplay.sandbox.guest.proxy import GameProxy

TOOLS = ("show", "text", "objects", "diff", "trace", "world_map", "search", "check")


class Tools:
    """Each function is imported on first use, so that a session starts fast and stays small."""

    def __init__(self, game: GameProxy) -> None:
        self._game = game
        self.searches = 0

    def text(self, grid: Any = None, crop: Any = None) -> Any:
        """The cells as text, with rulers. `crop` is (top, left, bottom, right), or an object."""
        from blindplay.perception.text import text

        if crop is None and isinstance(grid, tuple) and all(isinstance(n, Integral) for n in grid):
            grid, crop = None, grid  # players leave out `crop=`
        return text(self._board(grid), crop, symbols=self._game.symbols)

    def show(self, grids: Any = None, crop: Any = None, **options: Any) -> None:
        """Add a picture to the reply: a grid, a list of grids or steps, or a PIL image.

        A step shows its animation. Options: `overlay` (a mask, objects or points), `labels`,
        and `scale` (pixels to a cell).
        """
        from PIL import Image

        from blindplay.perception.pictures import picture

        if not isinstance(grids, Image.Image):
            shown = grids.frames if isinstance(grids, Step) else self._board(grids)
            grids = picture(shown, crop, **options)
        file = io.BytesIO()
        grids.save(file, "PNG")
        self._game.ask("show", encoded=base64.b64encode(file.getvalue()).decode())

    def objects(self, grid: Any = None, **options: Any) -> Any:
        """The objects, largest first, without the timer bar.

        Each has .colour, .colours, .box, .size, .shape (equal for equal shapes), .point (a cell
        inside it), .mask, .cells, .parent and .children. With `multicolour=True`, touching
        cells of any colours are one object. `background` names colours to leave out.
        """
        from blindplay.perception.objects import objects

        board = self._board(grid)
        return objects(board, **self._defaults(board) | options)

    def diff(self, before: Any = None, after: Any = None, **options: Any) -> Any:
        """The change in words, without the timer bar (`ignore=None` keeps it).

        Give two grids, one step, or nothing for the last step.
        """
        from blindplay.perception.diff import diff

        if after is None and (before is None or isinstance(before, Step)):
            step = self._step(before)
            before, after = step.before, step.after
        return diff(before, self._board(after), **self._defaults(before) | options)

    def trace(self, step: Step | int | None = None, **options: Any) -> Any:
        """A step's animation in words; by default the last step's."""
        from blindplay.perception.trace import trace

        step = self._step(step)
        return trace(step, **self._defaults(step.after) | options)

    def world_map(self, steps: Sequence[Step] | None = None) -> Any:
        """This level stitched across scrolling: .grid (-1 where unseen), .offset of the view."""
        from blindplay.perception.world_map import world_map

        obs = self._game.obs
        if steps is None:
            steps = [step for step in self._game.steps if step.level == obs.level]
        standing = Step(0, obs.level, RESET, obs.grid, obs.grid, obs.grid[None], "none", None)
        return world_map(steps or [standing], ignore=self._game.timer_mask)

    def check(self, model: Any, step: Any = None, goal: Any = None, steps: Any = None) -> Any:
        """check(parse, step, goal=None): test rules on this level's history, at no cost.

        `parse(grid)` gives a state, and `step(state, action)` the next, or None where the move is
        illegal or fatal. For what the board does not show, write `parse(grid, guess)` and copy it
        from `guess`, the predicted state (None at a level's start). `steps=history` takes all.

        check(model) replays `model(grid, action) -> next grid` over all history. It may write -1
        in cells that it cannot predict, and return None, "death" or "level". With a third argument
        it gets a dict for hidden state, emptied whenever a level starts.
        """
        from blindplay.planning.check import check
        from blindplay.planning.state_model import StateModel

        if isinstance(model, tuple) and len(model) == 2:  # as `expect` takes it
            model, step, goal = *model, step if goal is None else goal
        if goal is not None and steps is None and isinstance(goal, list):
            goal, steps = None, goal
        if callable(step):
            model = StateModel(model, step, goal)
            level = self._game.obs.level
            steps = (
                [each for each in self._game.steps if each.level == level]
                if steps is None
                else steps
            )
        elif steps is None:
            steps = self._game.steps if step is None else step
        return check(model, steps, **self._defaults(self._game.obs.grid))

    def search(self, start: Any, step: Any, goal: Any, actions: Any = None, **options: Any) -> Any:
        """The shortest plan to a state where `goal(state)` holds: .status, .plan, .more().

        `start` is a state, or `parse(grid) -> state`; then act(result) stops if a step differs.
        `step(state, action)` returns the next state, or None where the move is illegal or fatal.
        `actions` is a list or a function of the state; by default the game's arrows and space.
        `heuristic=f` makes it A*; add `beam=10000` or `greedy=True` for a quicker, longer plan.
        `cost=f(state, action)` finds the cheapest. After `seconds` it stops, and result.more() goes
        on. Rules over ints, bitmasks, tuples and small frozensets are compiled, if they only read
        their globals.
        """
        from blindplay.planning.search import search
        from blindplay.planning.state_model import StateModel

        self.searches += 1
        game = self._game
        if callable(start) and callable(step):
            options["parse"] = start
            start = StateModel(start, step).present(game.steps, game.obs.grid)
        if actions is None:
            actions = [name for name in game.obs.actions if name in (*ARROWS, "space")]
        limits = game.setup  # half of each, so that running out gives a result, not a kill
        defaults: dict[str, Any] = {"seconds": limits.seconds / 2, "memory_mb": limits.mb / 2}
        return search(start, step, goal, actions, **defaults | options)

    def _board(self, grid: Any) -> Any:
        return self._game.obs.grid if grid is None else getattr(grid, "grid", grid)

    def _step(self, step: Step | int | None) -> Step:
        if isinstance(step, Step):
            return step
        if not self._game.steps:
            raise ValueError("no action has been played yet")
        return self._game.steps[-1 if step is None else step]

    def _defaults(self, grid: Any) -> dict[str, Any]:
        mask = self._game.timer_mask
        whole_board = getattr(grid, "shape", None) == mask.shape
        return {"symbols": self._game.symbols, "ignore": mask if whole_board else None}
