"""Where the player's state lives: its globals, its own modules, and a little in the workspace."""

import contextlib
import importlib
import random
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from blindplay.sandbox.guest.api import Api
from blindplay.sandbox.guest.pickling import Reference

type Key = tuple[str, Any]  # a module's name, or one of the kinds below, and a name in it
# The player's modules with their files or folders, and the submodules that it has imported.
type Layout = tuple[dict[str, str], list[str]]

_TOLD, _PAUSED = "<told>", "<paused>"
_GOAL, _TILES, _VIEW, _RANDOM = "<goal>", "<tiles>", "<view>", "<random>"
_GRIDS = ("before", "after", "frames")
_SET_BY_IMPORT = frozenset(
    f"__{name}__"
    for name in "builtins cached file loader name package path spec".split()  # noqa: SIM905
)

_workspace: dict[str, Any] = {}  # what references lead to


class Scopes:
    def __init__(self, api: Api, files: Path) -> None:
        self.namespace = api.namespace
        self.modules = {"__main__"}
        self._api = api
        self._files = files
        self._at_start = set(sys.modules)
        self._imported: object = None  # changes when `sys.modules` does
        self._layout: Layout = {}, []
        self._steps_known = 0
        _workspace.update(api.parts, random=vars(random)["_inst"])
        self._references: dict[int, Reference] = {
            id(part): (_part, (name,)) for name, part in _workspace.items()
        }

    def values(self) -> dict[Key, object]:
        self._follow_imports()
        found: dict[Key, object] = {}
        for module in [*self._layout[0], "__main__"]:
            scope = self._scope(module).copy()
            found |= {(module, n): value for n, value in scope.items() if n not in _SET_BY_IMPORT}
        found |= {(_GOAL, n): test for n, test in self._api.goals.predicates.items()}
        found |= {(_TOLD, topic): True for topic in self._api.told}
        if self._api.pauses.paused is not None:  # it cannot be saved, and so is named as lost
            found[_PAUSED, ""] = self._api.pauses.paused
        if self._api.maps.choices[0]:
            found[_TILES, ""] = self._api.maps.choices
        if self._api.view.function:
            found[_VIEW, ""] = self._api.view.function
        found[_RANDOM, "random"] = random.getstate()
        if "numpy.random" in sys.modules:
            found[_RANDOM, "numpy.random"] = sys.modules["numpy.random"].get_state(legacy=False)
        return found

    def assign(self, values: dict[Key, Any]) -> None:
        """Each name goes last in its scope, so that assigning all of them restores their order."""
        for (kind, name), value in values.items():
            if kind == _TILES:
                self._api.maps.choices = value
            elif kind == _TOLD:
                self._api.told.add(name)
            elif kind == _VIEW:
                self._api.view.function = value
            elif kind == _RANDOM:
                module = importlib.import_module(name)
                (module.setstate if name == "random" else module.set_state)(value)
            else:
                scope: Any = self._api.goals.predicates if kind == _GOAL else self._scope(kind)
                scope.pop(name, None)
                scope[name] = value

    def layout(self) -> Layout:
        return self._layout

    def prepare(self, layout: Layout) -> None:
        """Make the player's modules, empty: their files may have changed, or may act when run."""
        own, submodules = layout
        for name, place in own.items():
            path = self._files / place
            spec = spec_from_file_location(name, path) or ModuleSpec(name, None, is_package=True)
            if spec.loader is None:
                spec.submodule_search_locations = [str(path)]
            sys.modules[name] = module_from_spec(spec)
        for name in submodules:
            with contextlib.suppress(Exception):
                importlib.import_module(name)

    def references(self) -> dict[int, Reference]:
        steps = self._api.game.steps
        for step in steps[self._steps_known :]:
            self._references[id(step)] = _step, (step.index,)
            for name in _GRIDS:
                self._references[id(getattr(step, name))] = _step, (step.index, name)
        self._steps_known = len(steps)
        if "numpy.random" in sys.modules:
            self._references[id(_numpy_generator())] = _numpy_generator, ()
        return self._references

    def _scope(self, module: str) -> dict[str, Any]:
        return self.namespace if module == "__main__" else vars(sys.modules[module])

    def _follow_imports(self) -> None:
        imported = len(sys.modules), id(next(reversed(sys.modules.values())))
        if imported == self._imported and sys.modules.keys() >= self.modules:
            return
        own, submodules = {}, []
        for name, module in sys.modules.copy().items():
            if name in self._at_start:
                continue
            facts = getattr(module, "__dict__", {})
            place = Path(facts.get("__file__") or next(iter(facts.get("__path__", ())), "/"))
            if place.is_relative_to(self._files):
                own[name] = str(place.relative_to(self._files))
                cloudpickle.register_pickle_by_value(module)
            elif "." in name and "._" not in name and name.count(".") <= 2:
                submodules.append(name)  # `import a.b` binds only `a`
        self._imported, self._layout = imported, (own, submodules)
        self.modules = {"__main__", *own}


def label(key: Key) -> str:
    """What the player knows it as."""
    kind, name = key
    labels = {
        "__main__": name,
        _GOAL: f"the `when` of goal {name}",
        _TILES: "the symbols of tiles()",
        _PAUSED: "the paused call",
        _VIEW: "your view",
        _RANDOM: f"the state of {name}",
    }
    return str(labels.get(kind, f"{kind}.{name}"))


def _part(name: str) -> object:
    return _workspace[name]


def _step(index: int, grid: str | None = None) -> object:
    step = _workspace["game"].steps[index]
    return getattr(step, grid) if grid else step


def _numpy_generator() -> object:
    return vars(importlib.import_module("numpy.random.mtrand"))["_rand"]
