from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from blindplay.core.actions import Action
from blindplay.core.steps import Step
from blindplay.perception.world_map import world_map

PATH = [(40, 40), (40, 48), (40, 56), (32, 56), (24, 56), (24, 48), (24, 40), (24, 32)]


def terrain(seed):
    kinds = np.random.default_rng(seed).choice(4, (50, 50), p=[0.55, 0.25, 0.1, 0.1])
    return kinds.repeat(4, 0).repeat(4, 1).astype(np.int8)


def window(world, corner):
    return world[corner[0] :, corner[1] :][:64, :64]


def walk(views):
    return [
        Step(index, 1, Action("up"), before, after, after[None], "board", None)
        for index, (before, after) in enumerate(pairwise(views))
    ]


def test_views_are_stitched():
    world = terrain(0)
    expected = np.full_like(world, -1)
    for corner in PATH:
        window(expected, corner)[:] = window(world, corner)
    steps = walk([window(world, corner) for corner in PATH])
    mapped = world_map(steps)
    assert np.array_equal(mapped, expected[24:104, 32:120])
    assert (mapped.offset, mapped.scrolls) == ((0, 0), 7)

    reset = replace(steps[0], action=Action("reset"), before=steps[-1].after, after=steps[0].before)
    assert world_map([*steps, reset]).offset == (16, 8)
    assert world_map([*steps, replace(steps[0], level=2)]).shape == (64, 72)


def test_a_long_fall_is_followed_through_its_frames():
    world = terrain(1)
    frames = np.stack([window(world, (row, 0)) for row in range(0, 100, 12)])
    fall = replace(walk(frames[[0, -1]])[0], frames=frames[1:])
    assert np.array_equal(world_map([fall]), world[:160, :64])


def test_without_a_scroll_the_map_is_the_view():
    view = window(terrain(2), (0, 0))
    mapped = world_map(walk([view, view]))
    assert np.array_equal(mapped, view) and "No scroll" in repr(mapped)
    with pytest.raises(ValueError, match="at least one"):
        world_map([])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("length", [2, 4, len(PATH)])
def test_overlays_do_not_smear(seed, length):
    world, views = terrain(seed), []
    timer = np.zeros((64, 64), bool)
    timer[63] = True
    for place, corner in enumerate(PATH[:length]):
        view = window(world, corner).copy()
        view[:12, :20] = 12  # a panel
        view[3:6, 3 : 4 + place] = 13  # a counter on it
        view[30:34, 30:34] = 9  # the player, whom the camera follows
        view[63, place:] = 14
        views.append(view)
    mapped = world_map(walk(views), ignore=timer)
    assert not np.isin(mapped, [12, 13, 14]).any()
    assert (np.argwhere(mapped.grid == 9) - mapped.offset).tolist() == np.argwhere(
        view == 9
    ).tolist()
    truth = world[tuple(slice(low, None) for low in np.min(PATH[:length], axis=0))]
    seen = (mapped.grid >= 0) & (mapped.grid != 9)
    assert (mapped.grid == truth[: mapped.shape[0], : mapped.shape[1]])[seen].all()
    assert seen.sum() > 64 * 60
