import random
import threading

import numpy as np
import pytest

from blindplay.core.actions import Action
from blindplay.games.catalogue import find_games
from blindplay.journal.run import Run
from tests.support.commands import blindplay, blindplay_process
from tests.support.corridor import write_corridor
from tests.support.runs import edited_journal

DICE = """
{imports}
AT_IMPORT = [{draw} for _ in range(8)]


class Dice(Corridor):
    opened = 0

    def __init__(self):
        Dice.opened += 1
        self.first = [{draw} for _ in range(8)]
        super().__init__()

    def perform_action(self, *arguments, **options):
        answer = super().perform_action(*arguments, **options)
        for frame in answer.frame:
            frame[:3, :8] = AT_IMPORT, self.first, [{draw} for _ in range(8)]
            frame[3, 0] = Dice.opened
        return answer
"""
DRAWS = [
    ("import random", "random.randrange(16)"),
    ("from random import choice", "choice(range(16))"),
    ("import random as r; r.seed()", "r.Random().randrange(16)"),
    ("", "np.random.randint(16)"),
    ("from numpy.random import randint", "randint(16)"),
    ("import numpy.random as npr; npr.seed()", "npr.RandomState().randint(16)"),
    ("from numpy import random", "random.default_rng().integers(16)"),
]
GAMBLER = """
import random
import numpy as np

class Gambler:
    def play(self, session):
        while True:
            random.seed()
            np.random.rand(random.randrange(9))
            session.act("left")
"""


def write_dice(games_dir, imports, draw):
    source = next(write_corridor(games_dir, class_name="Dice").rglob("corridor.py"))
    text = source.read_text() + DICE.format(imports=imports, draw=draw)
    source.with_name("dice.py").write_text(text)
    return find_games([], games_dir)[0]


def boards(game, seed):
    engine = game.open(seed)
    return [engine.send(Action("left")).frames.tobytes() for _ in range(30)]


@pytest.mark.req("GAME-11")
@pytest.mark.parametrize(("imports", "draw"), DRAWS)
def test_a_seed_gives_the_same_game_whatever_other_threads_draw(tmp_path, imports, draw):
    game, played = write_dice(tmp_path, imports, draw), []
    before = random.getstate(), np.random.get_state()[1].tobytes()
    alone = boards(game, 1)
    assert before == (random.getstate(), np.random.get_state()[1].tobytes())
    threads = [threading.Thread(target=lambda: played.append(boards(game, 1))) for _ in range(3)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        random.random(), np.random.rand()
    assert played == [alone] * 3
    assert len(set(alone)) == 30 and not set(alone) & set(boards(game, 2))


@pytest.mark.req("GAME-11")
def test_a_game_that_seeds_itself_draws_what_the_toolkit_would(tmp_path):
    seeding = "import random; random.seed(5); np.random.seed(6)"
    game = write_dice(tmp_path, seeding, "random.randrange(8) + np.random.randint(8)")
    plain, numpy = random.Random(5), np.random.RandomState(6)
    expected = [plain.randrange(8) + numpy.randint(8) for _ in range(8)]
    assert game.open(3).opening.frames[-1, 0, :8].tolist() == expected


@pytest.mark.req("GAME-11")
@pytest.mark.slow
def test_a_run_on_a_random_game_resumes_and_verifies(tmp_path):
    write_dice(tmp_path / "games", "import random", "random.randrange(8) + np.random.randint(8)")
    (tmp_path / "gambler.py").write_text(GAMBLER)
    run, flags = tmp_path / "run", ("--games-dir", tmp_path / "games", "--max-actions", 9)
    played = blindplay_process(
        "play", "--agent", "gambler:Gambler", *flags, "--out", run, "--json", cwd=tmp_path
    )
    journal = next(run.rglob("events.jsonl"))
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:5]))
    resumed = blindplay_process("resume", run, "--json", cwd=tmp_path)
    assert [ran.json["games"][0]["actions"] for ran in (played, resumed)] == [9, 9]
    assert list(blindplay("verify", run, "--json").json["caveats"]) == ["own_agent", "resumed"]
    with edited_journal(Run.open(run)) as events:
        events[3]["frames"] = events[2]["frames"]
    assert "step 3: after left, frame 1 differs" in blindplay("verify", run).out
