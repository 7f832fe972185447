"""Playing one game of a run to its end, from its start or from its journal."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from blindplay.agents.base import Agent
from blindplay.core.errors import (
    ApiFailure,
    Refused,
    RiskyReset,
    RunError,
    Stop,
    UserError,
    describe_error,
    format_traceback,
)
from blindplay.core.redaction import without_addresses
from blindplay.env.session import Diverged, Session
from blindplay.games.catalogue import GameSource, find_games
from blindplay.games.disguise import disguised
from blindplay.games.engine import Engine
from blindplay.journal.game_events import Ended, Noted
from blindplay.journal.log import GameLog, WriteFailed, Writer
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.journal.summary import Summary
from blindplay.llm.model import ModelUnavailable
from blindplay.settings.budget import Budget

FAILURES = (
    *("error", "model_unavailable", "model_refused", "api_unavailable"),
    *("lost_reply", "reset_failed", "scorecard_closed"),
)


def has_more_to_play(run: Run, game: Summary, budget: Budget) -> bool:
    """Whether the game was cut short, or met a budget of its own that has been raised since."""
    if game.stop_reason not in Budget.model_fields:
        return game.cut_short
    # The journal's seconds are rounded, so they alone cannot tell that the limit has moved.
    moved = run.info.earlier_values(game.stop_reason) or not getattr(budget, game.stop_reason)
    return bool(moved) and not budget.exceeded(game, game.seconds)


def run_sources(run: Run, games_dir: Path | None) -> dict[str, GameSource]:
    """The run's games by id. Raises `UserError` if one is no longer to be found."""
    names = list(dict.fromkeys(entry.game_id for entry in run.info.games))
    return {game.game_id: game for game in find_games(names, games_dir, run.info.versions)}


def open_engine(source: GameSource, entry: EpisodeSpec, disguise: int | None) -> Engine:
    engine = source.open(entry.seed)
    return engine if disguise is None else disguised(engine, disguise)


def play_game(
    entry: EpisodeSpec,
    log: GameLog,
    budget: Budget,
    open_game: Callable[[Writer], Engine],
    play: Callable[[Session], Ended],
    halted: Callable[[], str | None],
) -> None:
    """Always ends the journal with a stop reason. Raises only what must stop the whole run."""
    with Writer(log) as journal:
        try:
            journal.append(play(Session(open_game(journal), entry, journal, budget, halted)))
        except WriteFailed:
            raise
        except UserError as error:
            journal.append(Ended(reason="error", detail=without_addresses(str(error))))
            raise
        except Stop as stop:  # while the game was waiting to be opened
            journal.append(Ended(reason=stop.reason))
        except ApiFailure as error:
            journal.append(Ended(reason=error.reason, detail=str(error)))
        except ModelUnavailable as error:
            journal.append(Ended(reason=error.reason, detail=without_addresses(str(error))))
        except (RunError, Refused) as error:
            journal.append(Ended(reason="error", detail=str(error)))
        except (Exception, SystemExit) as error:  # a game or an agent may call exit()
            journal.append(Noted(text=format_traceback(error)))
            journal.append(Ended(reason="error", detail=describe_error(error)))


def play_out(session: Session, new_agent: Callable[[], Agent]) -> str:
    """Let an agent play to the end, and return the stop reason."""
    try:
        with suppress(Diverged):
            _play_on(session, new_agent)
        if session.backlog:  # the agent did not retrace its steps, so a new one takes over here
            session.catch_up()
            _play_on(session, new_agent)
    except Stop as stop:
        return stop.reason
    return session.stop_reason or "gave_up"


def _play_on(session: Session, new_agent: Callable[[], Agent]) -> None:
    """An agent need not expect a legal reset to be held back: a new one then takes over."""
    held_back_at = None
    while True:
        try:
            return new_agent().play(session)
        except RiskyReset:
            if held_back_at == len(session.history):
                raise
            held_back_at = len(session.history)
