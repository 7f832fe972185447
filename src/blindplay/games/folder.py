"""Games in a folder laid out as the toolkit downloads them."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from blindplay.core.errors import RunError, UserError, describe_error, first_problem
from blindplay.games.engine import Baselines, Engine
from blindplay.games.rewind import RewindingEngine
from blindplay.games.toolkit import ErrorLog, import_toolkit


class _Metadata(BaseModel):
    game_id: str = Field(min_length=1)
    title: str | None = None
    class_name: str | None = None
    baseline_actions: list[int] | None = None
    date_downloaded: datetime | None = None


@dataclass(frozen=True)
class FolderGame:
    game_id: str
    title: str
    folder: Path
    class_name: str | None
    baselines: Baselines | None
    downloaded: float

    @property
    def name(self) -> str:
        """The id without its version."""
        return self.game_id.partition("-")[0]

    def open(self, seed: int) -> Engine:
        return RewindingEngine(lambda: self._open(seed))

    def _open(self, seed: int) -> Engine:
        from blindplay.games.local import LocalEngine

        toolkit, log = import_toolkit(), ErrorLog()
        info = toolkit.EnvironmentInfo(
            game_id=self.game_id, class_name=self.class_name, local_dir=str(self.folder)
        )
        # The wrapper alone, without an Arcade, cannot be sent online by OPERATION_MODE.
        try:
            wrapper = toolkit.LocalEnvironmentWrapper(info, log, scorecard_id="", seed=seed)
        except Exception as error:
            raise RunError(f"{self.game_id} did not start: {describe_error(error)}") from error
        if wrapper.observation_space is None:
            raise RunError(f"{self.game_id} did not start: {log.first}")
        return LocalEngine(wrapper._game, wrapper.observation_space, self.baselines)


def scan(games_dir: Path) -> list[FolderGame]:
    """Every game below a folder, by name, with a name's latest download first."""
    if not games_dir.is_dir():
        raise UserError(f"the games folder {games_dir} does not exist; check --games-dir")
    games = [_read(path) for path in sorted(games_dir.rglob("metadata.json"))]
    if not games:
        raise UserError(
            f"no game (no metadata.json) is below {games_dir}; "
            "`blindplay games download` gets the public ones"
        )
    return sorted(games, key=lambda game: (game.name, -game.downloaded))


def _read(path: Path) -> FolderGame:
    try:
        metadata = _Metadata.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise UserError(f"{path} is not a game's metadata: {first_problem(error)}") from None
    except ValueError as error:
        raise UserError(f"{path} is not JSON: {error}") from None
    actions, downloaded = metadata.baseline_actions, metadata.date_downloaded
    return FolderGame(
        game_id=metadata.game_id,
        title=metadata.title or metadata.game_id,
        folder=path.parent,
        class_name=metadata.class_name,
        baselines=Baselines(tuple(actions), "human") if actions else None,
        downloaded=downloaded.timestamp() if downloaded else 0.0,
    )
