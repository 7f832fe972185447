"""The runs to compare, each with a name and its plays by game."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindplay.analysis.plays import Warn, find_sources, load_plays, unheard
from blindplay.core.errors import UserError
from blindplay.journal.run import Run
from blindplay.journal.summary import Summary, is_complete


@dataclass(frozen=True)
class Arm:
    name: str
    plays: Sequence[Summary]
    settings: dict[str, Any] | None = None  # recordings have none

    @property
    def complete(self) -> bool:
        """Recordings cannot be played on, so they are taken as they are."""
        return self.settings is None or is_complete(self.plays)

    def by_game(self) -> dict[str, list[Summary]]:
        games: dict[str, list[Summary]] = {}
        for play in self.plays:
            games.setdefault(play.game_id, []).append(play)
        return games


def load_arms(
    paths: Sequence[Path], games_dir: Path | None = None, warn: Warn = unheard
) -> list[Arm]:
    """An arm for each run in or below `paths`, and one for each path that holds recordings."""
    found = [arm for path in paths for arm in _arms_below(path)]
    if len(found) < 2:
        raise UserError(
            f"{paths[0]} holds only one run; name a second one, or a folder of several arms"
        )
    names = _names([path.resolve() for path, _ in found])
    return [
        Arm(name, [play.summary() for play in load_plays([path], games_dir, warn)], settings)
        for name, (path, settings) in zip(names, found, strict=True)
    ]


def _arms_below(path: Path) -> list[tuple[Path, dict[str, Any] | None]]:
    runs = [source for source in find_sources([path]) if isinstance(source, Run)]
    # In the order of play, which for arms is that of their settings file.
    runs.sort(key=lambda run: run.info.created.timestamp())
    return [(run.path, run.info.settings) for run in runs] or [(path, None)]


def _names(paths: Sequence[Path]) -> list[str]:
    """The last parts of the paths, or more of them if that does not tell them apart."""
    names = [path.name for path in paths]
    if len(set(names)) < len(set(paths)):
        top = os.path.commonpath([path.parent for path in paths])
        names = [str(path.relative_to(top)) for path in paths]
    return [
        f"{name} ({place + 1})" if name in names[:place] else name
        for place, name in enumerate(names)
    ]
