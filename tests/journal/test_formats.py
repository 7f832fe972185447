"""A stored run of each released format. Never regenerate one: add a folder for a new format."""

import json
import shutil
from pathlib import Path

import pytest

from blindplay.journal.run import FORMAT, Run
from blindplay.llm.transcript import transcript
from blindplay.settings.run import stored_settings
from tests.support.commands import blindplay

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(FORMATS / str(request.param), tmp_path / "run")


@pytest.mark.req("LOG-5")
def test_every_stored_field_is_still_read(stored):
    run = Run.open(stored)
    log = run.log(run.info.games[0])
    events = list(log.events())
    for line, event in zip(log.path.read_text().splitlines(), events, strict=True):
        assert json.loads(line).items() <= event.model_dump(mode="json", exclude_unset=True).items()
    assert len({event.type for event in events}) == 14
    assert "The lone cell is the exit." in transcript(events)[1].text
    settings = stored_settings(run.info.settings).model_dump(mode="json")
    assert run.info.settings.items() <= settings.items()


@pytest.mark.req("LOG-5")
def test_every_command_still_takes_it(stored, tmp_path):
    [game] = blindplay("score", stored, "--json").json["games"]
    assert (game["level_actions"], game["stop_reason"]) == ([3, 2, 5], "win")
    assert (game["score"], game["tokens"]) == (pytest.approx(58.7407, abs=1e-4), 16_021)
    commands = [["verify"], ["inspect"], ["view", "--html", tmp_path / "run.html"]]
    commands += [
        ["export", "--format", kind, "--out", tmp_path / kind]
        for kind in ("recording", "gif", "dataset")
    ]
    for name, *flags in commands:
        ran = blindplay(name, stored, *flags)
        assert ran.status == 0, ran.err
