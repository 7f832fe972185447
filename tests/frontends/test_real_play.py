import tomllib
from pathlib import Path

import pytest

from blindplay.env.workspace import Workspace
from blindplay.journal.workspace_events import Returned
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.kernels import require
from tests.support.sessions import open_session


@pytest.mark.parametrize("name", ["push", "match"])
@pytest.mark.slow
def test_a_models_real_code_still_plays_the_same_actions(name, tmp_path):
    require("auto")
    played = tomllib.loads((Path(__file__).parent / "played" / f"{name}.toml").read_text())
    session = open_session(tmp_path, played["game"], seed=played["seed"])
    with session.journal, Workspace(session, WorkspaceSettings()) as workspace:
        for call in played["calls"]:
            before = len(session.history)
            result = workspace.run(call["code"])
            assert [step.action for step in session.history[before:]] == call["actions"], result
    results = [event for event in session.journal.log.events() if isinstance(event, Returned)]
    assert [result.ok for result in results] == [call["ok"] for call in played["calls"]]
    assert session.obs.state == "won"
