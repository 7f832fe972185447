"""Trying the sandbox, the helpers and the observers on a practice game, before play."""

import tempfile
from pathlib import Path

from blindplay.core.errors import RunError, UserError
from blindplay.env.env import Env
from blindplay.games import practice
from blindplay.journal.run import EpisodeSpec, Harness, Run, RunInfo
from blindplay.settings.run import Settings

_CODE = "import scipy.ndimage, PIL.Image; print('ready'); act(obs.actions[0])"


def rehearse(settings: Settings, harness: Harness) -> None:
    """Raises `UserError`, with the cause, unless one call can be played."""
    spec = EpisodeSpec.numbered(1, practice.games()[0].game_id, 0)
    local = settings.model_copy(update={"games_dir": None, "max_seconds": None})
    with tempfile.TemporaryDirectory() as folder:
        run = Run.create(Path(folder), RunInfo(settings={}, games=(spec,), harness=harness))
        try:
            with Env.in_run(run, spec, local) as env:
                env.reset()
                result = env.step(_CODE)
        except RunError as error:
            raise UserError(str(error)) from None
    if not result.text.startswith("ready"):
        raise UserError(f"the sandbox does not run Python: {result.text}")
