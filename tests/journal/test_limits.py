import os

import pytest

from blindplay.core.errors import RunError, UserError
from blindplay.core.files import MAX_BYTES
from blindplay.journal.game_events import Noted
from blindplay.journal.log import GameLog, Tail, Writer
from blindplay.viewer.library import Library
from tests.support.commands import blindplay
from tests.support.corridor import WIN, write_corridor
from tests.support.runs import scripted_run

pytestmark = pytest.mark.req("LOG-7")
HUGE = 20 * 2**30  # as a hole in the file, which takes no disk
LIMIT = "over the limit of 64 MB"


@pytest.fixture
def run(tmp_path):
    return scripted_run(tmp_path / "run", WIN, ["corr"], games_dir=write_corridor(tmp_path / "g"))


@pytest.mark.parametrize("command", ["score", "inspect", "verify", "export", "resume"])
@pytest.mark.parametrize("file", ["events.jsonl", "run.json"])
def test_a_huge_line_in_a_run_is_refused(run, command, file):
    os.truncate(next(run.path.rglob(file)), HUGE)
    ran = blindplay(command, run.path)
    assert ran.status and LIMIT in ran.err and file in ran.err


def test_huge_metadata_and_recordings_are_refused(run, tmp_path):
    os.truncate(recording := blindplay("export", run.path).out.strip(), HUGE)
    os.truncate(next(tmp_path.rglob("metadata.json")), HUGE)
    for ran in (blindplay("score", recording), blindplay("games", "--games-dir", tmp_path / "g")):
        assert ran.status == 2 and LIMIT in ran.err


def test_the_viewer_shows_what_comes_before_a_huge_line(run):
    os.truncate(run.log(run.info.games[0]).path, HUGE)
    (game,) = Library(run.path).get("overview")["games"]
    assert game["actions"] == 6 and LIMIT in game["problems"][0]


def test_a_huge_last_line_is_neither_followed_nor_cut_off(run):
    log = run.log(run.info.games[0])
    size = log.path.stat().st_size
    os.truncate(log.path, HUGE)
    for read in (lambda: list(Tail(log).new_events()), lambda: Writer(log)):
        with pytest.raises(UserError, match=LIMIT):
            read()
    assert log.path.stat().st_size == HUGE
    os.truncate(log.path, size + 9)
    Writer(log).close()
    assert log.path.stat().st_size == size


@pytest.mark.slow
def test_no_event_is_written_that_could_not_be_read(tmp_path):
    with Writer(GameLog(tmp_path)) as journal:
        with pytest.raises(RunError, match=LIMIT):
            journal.append(Noted(text="x" * MAX_BYTES))
        journal.append(Noted(text="kept"))
    assert [event.text for event in journal.log.events()] == ["kept"]
