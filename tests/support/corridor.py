import json
import shutil
from pathlib import Path

from tests.support.sessions import open_session

SOURCE = Path(__file__).with_name("corridor_game.py")
WIN = ["right"] * 6


def write_corridor(games_dir, game_id="corr-v1", **metadata):
    """Put the corridor game in a games folder, and return that folder."""
    folder = Path(games_dir, *game_id.split("-"))
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(SOURCE, folder / "corridor.py")
    defaults = {"game_id": game_id, "class_name": "Corridor", "baseline_actions": [2, 2, 2]}
    (folder / "metadata.json").write_text(json.dumps(defaults | metadata))
    return Path(games_dir)


def corridor_session(tmp_path, **budget):
    """Called twice with one folder, it resumes."""
    games_dir = write_corridor(tmp_path / "games")
    return open_session(tmp_path / "journal", "corr", games_dir=games_dir, **budget)
