import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindplay.core.actions import ARROWS, click
from blindplay.games import practice
from blindplay.games.disguise import Disguise, disguised
from blindplay.journal.log import GameLog
from tests.support.commands import blindplay
from tests.support.sessions import open_session
from tests.support.toys import COLOURS, Toy

seeds = st.integers(0, 2**64)
cells = st.integers(0, 63)
examples = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def result(engine, plan):
    with tempfile.TemporaryDirectory() as folder:
        session = open_session(Path(folder), engine=engine)
        for action in plan:
            session.act(action)
        session.journal.close()
    return session.stop_reason, session.spent.level_actions, session.spent.score


@pytest.mark.req("DIS-1")
@pytest.mark.parametrize("game", practice.games(), ids=lambda game: game.game_id)
@settings(examples, max_examples=5)
@given(seeds, st.integers(0, 2), st.integers(0, 1))
@pytest.mark.slow
def test_a_winning_list_wins_through_any_disguise(game, disguise, seed, false_starts):
    plans = game.solution(seed)
    plan = [plans[0][0], "reset"] * false_starts + [action for plan in plans for action in plan]
    plain = result(game.open(seed), plan)
    assert plain[0] == "win" and (plain[2] < 100) == bool(false_starts)
    mapped = map(Disguise.from_seed(disguise).action, plan)
    assert result(disguised(game.open(seed), disguise), mapped) == plain


@pytest.mark.req("DIS-1")
@examples
@given(seeds, cells, cells)
def test_a_click_lands_on_what_is_shown_there(seed, row, col):
    disguise = Disguise.from_seed(seed)
    frames = np.zeros((1, 64, 64), np.int8)
    frames[0, row, col] = 1
    shown = disguise.action(click(row, col))
    assert disguise.frames(frames)[0][shown.position] == disguise.colours[1]
    assert disguise.action(shown) == click(row, col)


@pytest.mark.req("DIS-1")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("arrow", ARROWS)
def test_an_arrow_moves_the_way_it_points(seed, arrow):
    def place(response):
        colour = Disguise.from_seed(seed).colours[COLOURS["@"]]
        return np.argwhere(response.frames[-1] == colour)[0]

    engine = disguised(Toy("... .@. ..."), seed)
    assert tuple(np.sign(place(engine.send(arrow)) - place(engine.opening))) == ARROWS[arrow]


@pytest.mark.req("DIS-1")
def test_the_legal_actions_are_reflected_too():
    toy = Toy("@", available=("left", "right", "space"))
    assert disguised(toy, 2).opening.available == ("up", "down", "space")


@examples
@given(seeds)
def test_every_colour_and_the_layout_change(seed):
    disguise = Disguise.from_seed(seed)
    assert sorted(disguise.colours) == list(range(16))
    assert all(shown != colour for colour, shown in enumerate(disguise.colours))
    assert len({Disguise.from_seed(seed + n).action("click(1, 2)") for n in range(4)}) == 4
    assert disguise.action("click(1, 2)") != "click(1, 2)"


@pytest.mark.req("LOG-5")
def test_a_seed_gives_the_same_disguise_in_every_release():
    colours = (15, 12, 7, 14, 3, 13, 1, 8, 9, 0, 5, 4, 10, 2, 11, 6)
    assert Disguise.from_seed(1) == Disguise(colours, False, False, True)


@pytest.mark.req("DIS-1")
def test_the_flag_disguises_a_run(tmp_path):
    def play(name, *flags):
        flags = "--out", tmp_path / name, "--json", *flags
        (game,) = blindplay("play", "maze-mini", *flags).json["games"]
        (journal,) = (tmp_path / name).glob("games/*")
        return game["stop_reason"], next(iter(GameLog(journal).events()))

    (_, plain), (reason, shown) = play("plain"), play("shown", "--disguise", 0)
    opening = practice.find("maze-mini").open(0).opening
    assert reason == "win" and shown.baselines == plain.baselines
    assert plain.matches(opening) and shown.matches(Disguise.from_seed(0).response(opening))
