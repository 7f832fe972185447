"""Running the layers below the adapter once for each prefix in a whole stage.

Those layers never change, so what they make of the brief, or of a board seen before, still holds.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import torch

from blindplay.training.prefix_tree import ROOT, PrefixTree

_MOST_NODES = 30_000  # then all is forgotten, which bounds the memory


class FrozenLayers:
    """Stands in for a decoder's `forward`: the lowest layers from memory, then the others."""

    def __init__(self, decoder: Any, count: int) -> None:
        self._decoder = decoder
        self._forward = decoder.forward
        self._lower, self._upper = decoder.layers[:count], decoder.layers[count:]
        self._forget()

    def __call__(self, *, prefix_tree: PrefixTree, **inputs: Any) -> Any:
        states = self._states_of(prefix_tree)
        entry = self._upper[0].register_forward_pre_hook(lambda _, given: (states, *given[1:]))
        with entry, self._only(self._upper):
            return self._forward(prefix_tree=prefix_tree, **inputs)

    def _forget(self) -> None:
        self._known = PrefixTree()
        self._states: list[torch.Tensor] = []  # the lower layers' output for each known node
        self._twins: WeakKeyDictionary[PrefixTree, dict[int, int]] = WeakKeyDictionary()

    @torch.no_grad()
    def _states_of(self, tree: PrefixTree) -> torch.Tensor:
        if tree not in self._twins and len(self._known) > _MOST_NODES:
            self._forget()
        twins = self._twins.setdefault(tree, {ROOT: ROOT})  # its nodes, as known ones
        for node in range(len(twins) - 1, len(tree)):
            [twins[node]] = self._known.add([tree.tokens[node]], twins[tree.parents[node]])
        if new := range(len(self._states), len(self._known)):
            keep = self._lower[-1].register_forward_hook(lambda *io: self._states.extend(io[-1][0]))
            with keep, self._only(self._lower):
                self._forward(**self._known.inputs(new, tree.running.device))
        return torch.stack([self._states[twins[node]] for node in tree.running.tolist()])[None]

    @contextmanager
    def _only(self, layers: Any) -> Iterator[None]:
        whole, self._decoder.layers = self._decoder.layers, layers
        try:
            yield
        finally:
            self._decoder.layers = whole
