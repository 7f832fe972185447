"""Games in a folder laid out as the toolkit downloads them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from blindplay.core.errors import UserError, first_problem
from blindplay.core.files import read_whole
from blindplay.games.engine import Baselines, BaselineSource, Engine
from blindplay.games.rewind import RewindingEngine

METADATA = "metadata.json"


class _Metadata(BaseModel, str_strip_whitespace=True):
    game_id: str = Field(min_length=1)
    title: str | None = None
    class_name: str | None = None
    baseline_actions: list[int] | None = None
    baseline_source: str | None = None  # our own field: the toolkit's do not say who set them
    date_downloaded: datetime | None = None


class Version(BaseModel, frozen=True):
    """Which copy of a game was played, since several folders may hold one id."""

    folder: str  # below the games folder: it finds a game that was edited
    digest: str  # of the source and baselines: it finds a game that was moved


@dataclass(frozen=True)
class FolderGame:
    game_id: str
    title: str
    games_dir: Path
    folder: Path
    class_name: str
    baselines: Baselines | None
    downloaded: float
    seeded: bool = True  # if not, whatever the game draws at random differs at each opening

    @property
    def name(self) -> str:
        """The id without its version."""
        return self.game_id.partition("-")[0]

    @property
    def source(self) -> Path:
        paths = [self.folder / f"{name}.py" for name in (self.class_name.lower(), self.class_name)]
        return next(filter(Path.is_file, paths), paths[0])

    @property
    def version(self) -> Version:
        digest = hashlib.sha256(read_whole(self.source) if self.source.is_file() else b"")
        digest.update(json.dumps(self.baselines and self.baselines.actions).encode())
        folder = self.folder.relative_to(self.games_dir).as_posix()
        return Version(folder=folder, digest=digest.hexdigest()[:16])

    def open(self, seed: int) -> Engine:
        from blindplay.games.loader import load_game

        luck = seed if self.seeded else None
        start = partial(load_game, self.source, self.class_name, seed, luck, self.baselines)
        return RewindingEngine(start)


def scan(games_dir: Path) -> list[FolderGame]:
    """Every game below a folder, by name, with a name's latest download first."""
    if not games_dir.is_dir():
        raise UserError(f"the games folder {games_dir} does not exist; check --games-dir")
    games = [_read(path, games_dir) for path in sorted(games_dir.rglob(METADATA))]
    if not games:
        raise UserError(
            f"no game (no {METADATA}) is below {games_dir}; "
            "`blindplay games download` gets the public ones"
        )
    return sorted(games, key=lambda game: (game.name.lower(), -game.downloaded))


def choose(
    games: Sequence[FolderGame], name: str, played: Version | None = None
) -> FolderGame | None:
    """The scanned game that a name or an id means: the version played, or else the latest."""
    wanted = name.strip().lower()
    if played is None:
        return next((g for g in games if wanted in (g.game_id.lower(), g.name.lower())), None)
    copies = [(game.version, game) for game in games if game.game_id.lower() == wanted]
    same = [game for version, game in copies if version.digest == played.digest]
    edited = [game for version, game in copies if version.folder == played.folder]
    return next(iter(same + edited), None)


def _read(path: Path, games_dir: Path) -> FolderGame:
    try:
        metadata = _Metadata.model_validate(json.loads(read_whole(path)))
    except ValidationError as error:
        raise UserError(f"{path} is not a game's metadata: {first_problem(error)}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not JSON: {error}") from None
    game_id, actions = metadata.game_id, metadata.baseline_actions
    human = (metadata.baseline_source or "").lower() == "human"
    source: BaselineSource = "human" if human else "metadata"
    return FolderGame(
        game_id=game_id,
        title=metadata.title or game_id,
        games_dir=games_dir,
        folder=path.parent,
        class_name=metadata.class_name or game_id[0].upper() + game_id[1:4],  # the toolkit's rule
        baselines=Baselines(tuple(actions), source) if actions else None,
        downloaded=metadata.date_downloaded.timestamp() if metadata.date_downloaded else 0.0,
    )
