"""What the notebook runs: one attempt at the whole competition, or a rehearsal.

It is a process of its own, so that the notebook can start it again if it is killed. Its exit
status is 0 once there is nothing left to do.
"""

import shutil
import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from blindplay.core.errors import RunError, UserError
from blindplay.journal.run import INFO_FILE, Run
from blindplay.journal.summary import summarise_run
from blindplay.online.record import CardRecord
from blindplay.runner import play
from blindplay.runner.agents import runs_code
from blindplay.sandbox import backends
from blindplay.settings.run import Settings

_REHEARSAL = {"games": ("maze-mini",), "max_actions": 10, "run_seconds": 300}
_LEAST_SECONDS = 1.0


class WithoutSandbox(StrEnum):
    """Who plays on a machine where no sandbox works."""

    explorer = "explorer"
    transductive = "transductive"
    unsandboxed = "unsandboxed"


class Job(BaseModel, frozen=True):
    settings: dict[str, Any]
    without_sandbox: WithoutSandbox
    model_is_down: bool
    gateway: str | None  # None in a rehearsal
    deadline: float
    run: Path
    only_close: bool = False  # every attempt has failed


def settings_for(job: Job) -> Settings:
    """The user's settings, made to fit this machine and the time that is left."""
    settings = Settings.model_validate(job.settings)
    changes: dict[str, Any] = {"fallback": True}
    if job.model_is_down:
        print("The model server is not answering, so the explorer plays.")
        changes["agent"] = "explorer"
    elif runs_code(settings):
        try:
            print(f"Sandbox: {backends.choose(settings.sandbox)}.")
        except UserError as error:
            print(f"{error}\nGoing on as chosen: {job.without_sandbox}.")
            unsandboxed = job.without_sandbox == WithoutSandbox.unsandboxed
            changes |= {"sandbox": "none"} if unsandboxed else {"agent": str(job.without_sandbox)}
    if job.gateway is None:
        return settings.model_copy(update=changes | _REHEARSAL)
    return settings.model_copy(update=changes | _on_gateway(job))


def _on_gateway(job: Job) -> dict[str, Any]:
    left = max(job.deadline - time.time(), _LEAST_SECONDS)
    return {"competition": True, "api_url": job.gateway, "run_seconds": left}


def attempt(job: Job) -> bool:
    """Start the run, or resume it. Returns whether it is over."""
    card = CardRecord.load(job.run)
    if card and card.closed:
        return True
    if job.only_close:
        if card:
            settings = Settings.model_validate(job.settings | _on_gateway(job))
            play.close_scorecard(Run.open(job.run), settings)
        return True
    settings = settings_for(job)
    if (job.run / INFO_FILE).exists():
        play.resume(run := Run.open(job.run), settings, warn=print)
    else:
        shutil.rmtree(job.run, ignore_errors=True)  # a kill may have left half a start
        run = play.start(settings, job.run, warn=print)
    print(f"The {settings.agent_name} agent played; the run is in {run.path}")
    for game in summarise_run(run):
        levels = f"{game.levels_completed}/{game.levels} levels"
        print(f"{game.game_id}: {levels}, {game.actions} actions ({game.stop_reason})", game.detail)
    card = CardRecord.load(run.path)
    return card is None or card.closed


def main() -> None:
    job = Job.model_validate_json(Path(sys.argv[1]).read_bytes())
    try:
        sys.exit(0 if attempt(job) else 1)
    except (UserError, RunError) as error:
        sys.exit(f"blindplay: {error}")


if __name__ == "__main__":
    main()
