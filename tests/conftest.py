import os
from pathlib import Path

import pytest
from dotenv import dotenv_values

from benchmarks.recorded import DATA_DIR

# Read once: tests run without the variable, so that the default games are the practice ones.
PUBLIC_GAMES = os.environ.get("ENVIRONMENTS_DIR")


@pytest.fixture(autouse=True)
def _no_user_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("BLINDPLAY_", "ARC_", "OPENAI_", "ANTHROPIC_", "ENVIRONMENTS_DIR")):
            monkeypatch.delenv(name)
    for name in dotenv_values(Path(__file__).parents[1] / ".env"):
        monkeypatch.setenv(name, "")  # a developer's own file must not steer the tests


@pytest.fixture
def public_games(_no_user_settings, monkeypatch):
    if not PUBLIC_GAMES:
        pytest.skip("the public games are absent: set ENVIRONMENTS_DIR")
    monkeypatch.setenv("ENVIRONMENTS_DIR", PUBLIC_GAMES)
    return Path(PUBLIC_GAMES)


@pytest.fixture
def shared_data():
    if not DATA_DIR.is_dir():
        pytest.skip("the measuring data is absent: set MEASURING_DATA_DIR")
    return DATA_DIR
