"""What `compare`, `verify` and `export` say of a user's own harness, and of a fork."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from blindplay import load
from blindplay.journal.model_events import Prompted
from blindplay.journal.run import ArmInfo, ForkInfo, Harness
from tests.support.commands import blindplay
from tests.support.corridor import WIN, write_corridor
from tests.support.runs import edited_info, scripted_run
from tests.support.viewing import new_run, story

FORK = ForkInfo(run="parent", game="002-corr-v1", level=2, events=2)


def notes(folder, **arms):
    """What `compare` notes of an experiment whose arms have these fields in their run.json."""
    for name in reversed(arms):
        new_run(
            folder / name, {"g": story()}, arm=ArmInfo(name=name, arms=tuple(arms)), **arms[name]
        )
    return blindplay("compare", folder, "--json").json["notes"]


@pytest.mark.req("CMP-4")
def test_prompts_helpers_and_observers_differ_by_content(tmp_path):
    def arm(brief, helper, observer, **settings):
        harness = Harness(
            prompts={"brief.txt": brief} if brief else {},
            helpers={"mine.py": helper} if helper else {},
            observers={"mine:Count": observer},
        )
        return {"harness": harness, "settings": {"prompts_dir": "same", **settings}}

    assert notes(
        tmp_path,
        plain=arm(None, None, "class Count: 1"),
        terse=arm("Win.", "def f(): 1", "class Count: 1", alerts=False),
        long=arm("Win, please.", "def f(): 1", "class Count: 2", second_opinion_model="big"),
    ) == [
        "The setting alerts is True in plain, False in terse, True in long.",
        "The setting second_opinion_model is None in plain, None in terse, 'big' in long.",
        "The prompt brief.txt is the default in plain, version 1 in terse, version 2 in long.",
        "The helper mine.py is absent in plain, present in terse and long.",
        "The observer Count is version 1 in plain and terse, version 2 in long.",
    ]


@pytest.mark.req("CMP-4")
def test_the_same_files_at_other_paths_are_no_difference(tmp_path):
    def arm(path):
        harness = Harness(
            prompts={"brief.txt": "Win."},
            helpers={f"{path}.py": "def f(): 1"},
            observers={f"{path}:Count": "class Count: 1"},
        )
        paths = {"prompts_dir": path, "helpers": [f"{path}.py"], "observers": [f"{path}:Count"]}
        return {"harness": harness, "settings": paths}

    assert notes(tmp_path, a=arm("here"), b=arm("there")) == []


@pytest.mark.req("CMP-4")
def test_a_brief_that_changed_with_the_version_also_against_a_run_that_stored_none(tmp_path):
    events = story()
    events[1] = Prompted(role="system", text="the old brief", tool_description="the tool")
    old = new_run(tmp_path / "old", {"g": events}, version="0.1")
    harness = Harness(brief="the new brief", tool_description="the tool")
    settings = {"agent": "scripted", "alerts": True}
    new = new_run(
        tmp_path / "new", {"g": story()}, version="0.2", harness=harness, settings=settings
    )
    assert blindplay("compare", old.path, new.path, "--json").json["notes"] == [
        "The version of blindplay is 0.1 in old, 0.2 in new.",
        "The brief, as it was sent, is text 1 in old, text 2 in new.",
    ]


@pytest.fixture
def run(tmp_path):
    return scripted_run(
        tmp_path / "run", WIN, ["corr"], games_dir=write_corridor(tmp_path / "games")
    )


@pytest.mark.req("VER-4")
def test_verify_flags_observers_and_mentions_prompts_and_helpers(run):
    with edited_info(run) as info:
        info["harness"] = {"prompts": {"brief.txt": ""}, "helpers": {"mine.py": ""}}
        info["harness"]["observers"] = {"mine:Count": ""}
    caveats = blindplay("verify", run.path, "--json").json["caveats"]
    assert list(caveats) == ["observers", "prompts", "helpers"]
    assert "(mine:Count) ran unsandboxed" in caveats["observers"]
    assert "brief.txt" in caveats["prompts"] and "mine.py" in caveats["helpers"]


@pytest.mark.req("CMP-4", "RUN-10")
def test_a_fork_is_labelled_wherever_it_goes(run, tmp_path):
    def gif():
        [path] = blindplay("export", run.path, "--format", "gif").out.splitlines()
        with Image.open(path) as picture:
            return picture.tobytes()

    whole = gif()
    blindplay("export", run.path, "--out", tmp_path / "whole")
    with edited_info(run) as info:
        info["fork"] = FORK.model_dump()
        info["settings"]["passes"] = 3
    assert gif() != whole
    assert str(FORK) in blindplay("verify", run.path, "--json").json["caveats"]["fork"]
    assert f"What weakens first contact:\n- It is {FORK}" in blindplay("verify", run.path).out
    exported = blindplay("export", run.path, "--out", tmp_path / "copy")
    assert "-fork-" in exported.out and str(FORK) in exported.err
    assert str(FORK) in blindplay("score", tmp_path / "copy").err
    arms = tmp_path / "whole", run.path, tmp_path / "copy", "--games-dir", tmp_path / "games"
    result = blindplay("compare", *arms, "--json", "--csv", tmp_path / "t.csv").json
    assert [each["fork"] for each in result["runs"]] == [None, str(FORK), str(FORK)]
    assert list(csv.DictReader((tmp_path / "t.csv").open()))[-1]["fork"] == str(FORK)
    shown = blindplay("compare", *arms).out
    assert "run (fork)" in shown and f"run is {FORK}, and no first contact" in shown


@pytest.mark.req("ENV-5")
def test_a_stored_forks_tables_and_dataset_say_what_it_inherited(tmp_path):
    stored = Path(__file__).parents[1] / "journal/formats/2"
    run = load(stored)
    levels = run.games[0]["inherited_levels"]
    assert levels and all(row["inherited"] == (row["level"] <= levels) for row in run.turns)
    blindplay("export", stored, "--format", "dataset", "--out", tmp_path / "chat.jsonl")
    rows = map(json.loads, (tmp_path / "chat.jsonl").read_text().splitlines())
    assert {row["fork"] for row in rows} == {run.fork}
