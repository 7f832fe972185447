"""Playing from Python: what `blindplay play`, `resume` and `fork` do, with the results returned."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from blindplay.analysis.tables import Results, load
from blindplay.core.env_file import load_env_file
from blindplay.core.errors import UserError
from blindplay.core.redaction import redact
from blindplay.core.stop_reasons import FAILURES
from blindplay.journal.run import fresh_path
from blindplay.journal.summary import summarise_run
from blindplay.online.record import CardRecord
from blindplay.runner.conduct import Caller
from blindplay.runner.fork import fork as fork_run
from blindplay.runner.play import Played, resume_folder, start_arms
from blindplay.settings.run import Given, arms_of

type Folder = str | os.PathLike[str]

_log = logging.getLogger("blindplay")


def play(
    *games: str | Sequence[str],
    out: Folder | None = None,
    config: Folder | None = None,
    **settings: Any,
) -> Results | dict[str, Results]:
    """Play the named games, or all, and return the results: by arm, if `config` has arms.

        run = blindplay.play("maze", model="NAME", base_url="http://localhost:8000/v1")

    It takes any setting by its name, over `config`, the environment and `.env`. `agent` and
    `observers` may be classes. The run is kept in `out`, by default a new folder under `runs/`.

    A wrong setting raises `UserError`. A game that fails is logged, and has its `stop_reason`.
    After a `KeyboardInterrupt` the run is whole, and `resume` plays it on.
    """
    names = [
        name for each in games for name in (each if isinstance(each, list | tuple) else [each])
    ]
    if names and "games" in settings:
        raise UserError("name the games once: first, or as `games`")
    given = _given(config, settings | ({"games": names} if names else {}))
    path = _path(out, "out") if out else fresh_path().absolute()
    return _results(start_arms(arms_of(given), path, _PROGRAM), path)


def resume(
    run: Folder | Results, *, config: Folder | None = None, **settings: Any
) -> Results | dict[str, Results]:
    """Play on a run, or all the arms in an experiment's folder, as after a stop or a fault.

    Budgets and addresses may be given anew. What would make it another run raises `UserError`.
    """
    path = _path(run, "run")
    return _results(resume_folder(path, _given(config, settings), _PROGRAM), path)


def fork(
    run: Folder | Results,
    game: str | None = None,
    level: int | None = None,
    *,
    out: Folder | None = None,
    config: Folder | None = None,
    **settings: Any,
) -> Results | dict[str, Results]:
    """Play a new run from `level` (counted from 1) of a recorded game, with other settings.

        retry = blindplay.fork(run, "maze", level=3, prompts_dir="prompts")

    The conversation, files and variables are as they were then. `game` is a name, or a play's
    folder such as "002-maze", and may be left out if the run has one. `run` is never changed.
    """
    if not isinstance(level, int) or not isinstance(game, str | None):
        raise UserError("give a game's name and a level's number: fork(run, \"maze\", level=2)")
    path = _path(out, "out") if out else fresh_path().absolute()
    played = fork_run(_path(run, "run"), game, level, _given(config, settings), path, _PROGRAM)
    return _results(played, path)


def _warn(text: str) -> None:
    _log.warning("%s", redact(text))


_PROGRAM = Caller(warn=_warn, owns_process=False)


def _path(given: object, name: str) -> Path:
    if isinstance(given, Results):
        return given.path
    if not isinstance(given, str | os.PathLike):
        raise UserError(f"{name}: give a path, not a {type(given).__name__}")
    return Path(given).expanduser().absolute()  # an agent may change the directory


def _given(config: Folder | None, settings: dict[str, Any]) -> Given:
    """As tuples, since an empty list counts as not given, and `helpers=[]` means no helpers."""
    load_env_file()
    named = {key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()}
    return Given.read(_path(config, "config") if config else None, **named)


def _results(played: Sequence[Played], path: Path) -> Results | dict[str, Results]:
    for run, _ in played:
        for game in summarise_run(run):
            if game.stop_reason in FAILURES:
                _warn(f"{game.game_id} failed in {run.path}: {game.detail}")
        if (card := CardRecord.load(run.path)) and card.problem:
            _warn(f"scorecard {card.card_id}: {card.problem}. The local result is kept")
    return load(path)
