import json

import pytest

from blindplay.core.errors import UserError
from blindplay.journal.game_events import Noted
from blindplay.journal.log import Damaged, GameLog, Tail, Writer
from blindplay.journal.run import Run, RunInfo, plan_entries


@pytest.fixture
def log(tmp_path):
    with Writer(GameLog(tmp_path)) as journal:
        journal.append(Noted(text="one"))
        journal.append(Noted(text="two"))
    return journal.log


def texts(events):
    return [event.text for event in events]


@pytest.mark.req("LOG-3", "RUN-5")
@pytest.mark.parametrize(("cut", "kept"), [(1, ["one", "two"]), (5, ["one"])])
def test_a_torn_last_line_is_ignored_and_then_mended(log, cut, kept):
    log.path.write_bytes(log.path.read_bytes()[:-cut])
    tail = Tail(log)
    assert texts(log.events()) == kept
    assert texts(tail.new_events()) == ["one"]
    with Writer(log) as journal:
        journal.append(Noted(text="three"))
    assert texts(log.events()) == [*kept, "three"]
    assert texts(tail.new_events()) == [*kept[1:], "three"]


@pytest.mark.req("LOG-3")
def test_other_damage_is_named(log):
    log.path.write_text(log.path.read_text().replace('"two"', "2"))
    with pytest.raises(Damaged, match="line 2"):
        list(log.events())


@pytest.mark.req("LOG-3")
def test_line_ends_and_empty_lines_change_nothing(log):
    log.path.write_bytes(b"\xef\xbb\xbf" + log.path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert texts(log.events()) == ["one", "two"]


@pytest.mark.req("LOG-3")
def test_bare_carriage_returns_are_not_taken_for_a_torn_line(log):
    log.path.write_bytes(log.path.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(Damaged, match="LF line ends"):
        list(log.events())


@pytest.mark.req("LOG-1")
def test_text_that_is_not_valid_unicode_is_still_journalled(tmp_path):
    with Writer(GameLog(tmp_path)) as journal:
        journal.append(Noted.model_construct(time=0.0, text="half \ud83d a face"))
    assert texts(journal.log.events()) == ["half ? a face"]


@pytest.mark.req("LOG-3")
def test_a_newer_format_is_named(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(UserError, match=r"format 3.*upgrade"):
        Run.open(tmp_path)


@pytest.mark.req("LOG-1")
def test_a_game_id_cannot_lead_out_of_the_run(tmp_path):
    run = Run.create(tmp_path, RunInfo(settings={}, games=plan_entries(["../../x"], seed=0)))
    assert run.log(run.info.games[0]).folder.resolve().parent == tmp_path / "games"


@pytest.mark.req("LOG-4")
def test_a_folder_in_use_is_never_overwritten(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="already in use"):
        Run.create(tmp_path, RunInfo(settings={}, games=()))
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
