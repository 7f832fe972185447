"""A player's or a game's mistakes cost nothing else, and are explained truly."""

import pytest

from blindplay.env.workspace import Workspace
from blindplay.games import practice
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.corridor import corridor_session
from tests.support.sessions import open_session

FLOOD = "\nfor n in range(8): open(f'big{n}', 'wb').write(bytes(2**20))"


@pytest.fixture
def session(tmp_path):
    return corridor_session(tmp_path)


@pytest.fixture
def workspace(session):
    with Workspace(session, WorkspaceSettings(disk_mb=4)) as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        (
            "open('new', 'w').write('old, and more'); os.replace('new', 'notes.md')",
            {"notes.md": "old, and more"},
        ),
        ("open('notes.md', 'w').write('all rewritten')", {"notes.md": "all rewritten"}),
        (
            "os.rename('notes.md', 'first.md'); open('notes.md', 'w').write('second')",
            {"first.md": "old", "notes.md": "second"},
        ),
        (
            "os.mkdir('a'); shutil.copy('notes.md', 'a/1.md'); os.remove('notes.md')",
            {"a/1.md": "old"},
        ),
    ],
    ids=["replaced", "rewritten", "renamed", "copied"],
)
@pytest.mark.slow
def test_notes_outlive_a_call_that_passes_the_disk_cap(workspace, session, edit, kept):
    workspace.run("import os, shutil; open('notes.md', 'w').write('old')")
    text = workspace.run(edit + FLOOD).text
    files = session.journal.log.files
    assert {name: (files / name).read_text() for name in kept} == kept
    assert sum(path.stat().st_size for path in files.glob("big*")) < 2**21
    assert "disk limit" in text and "Removed: big" in text and ".md" not in text


def test_a_file_that_is_cut_back_is_named(workspace):
    workspace.run("open('log', 'w').write('old')")
    text = workspace.run("open('log', 'ab').write(bytes(2**21))" + FLOOD).text
    assert "Cut back to the size before the call: log." in text


def test_the_player_is_told_when_the_game_raises_and_plays_on(workspace, session, tmp_path):
    text = workspace.run("act('right', 'undo', 'left')").text
    assert "after action 1 of 3 (right): the game failed on undo (ZeroDivisionError)" in text
    assert "Level 1 won" in workspace.run("act('right')").text
    session.journal.close()
    assert "a bug in the game" not in session.journal.log.path.read_text()
    resumed = corridor_session(tmp_path)
    resumed.catch_up()
    assert [step.action for step in resumed.history] == ["right", "right"]


def test_threads_share_one_true_history(workspace, session):
    code = """
from concurrent.futures import ThreadPoolExecutor
def work(n):
    goal(f'guess {n}')
    n % 3 or show()
    return [s.action for s in act(click(n, 1), click(n, 2), expect=lambda step: True)]
with ThreadPoolExecutor(12) as pool:
    own = list(pool.map(work, range(12)))
assert own == [[click(n, 1), click(n, 2)] for n in range(12)]
assert [s.index for s in history] == list(range(24)) and obs.actions_used == 24
assert len(repr(goal).splitlines()) == 12
print([s.action for s in history])
"""
    assert workspace.run(code).text.startswith(str([step.action for step in session.history]))
    assert "cannot act" in workspace.run("act('left', expect=lambda step: act('left'))").text


def test_seeking_the_predefined_names_elsewhere_is_explained(workspace):
    for code in (
        *("import tools", "from tools import act", "import act", "import game"),
        *("tools.act('up')", "arc.text()", "help(tools)", "from blindplay import act"),
        *("obs.act('up')", "np.show()"),
    ):
        assert "functions are already defined: obs, history, act" in workspace.run(code).text, code
    for code in ("mistyped", "obs.colour", "1 / 0"):
        assert "already defined" not in workspace.run(code).text


@pytest.mark.parametrize("game", [game.game_id for game in practice.games()])
def test_the_bar_is_not_called_untried_even_before_it_moves(tmp_path, game):
    def untried(name):
        with Workspace(open_session(tmp_path / name, name), WorkspaceSettings()) as workspace:
            return [workspace.idle("").text for _ in range(4)][-1]

    text = untried(game)
    assert "Untried" in text and text == untried(f"{game}-nobar")
