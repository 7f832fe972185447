"""The API's routes and answers, in our terms. Answers keep only named fields: some hold the key."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote

from pydantic import BaseModel, Field, TypeAdapter

from blindplay.core.actions import NAMES, Action
from blindplay.core.steps import Response, State, own_frames
from blindplay.games.engine import StateName, action_data, action_names, read_state
from blindplay.online.connection import Connection, Denied
from blindplay.online.pace import Check, carry_on

CLOSE_SECONDS = 20.0  # closing comes just before the deadline


class GameOver(Exception):
    """The action was not played, as the game is not running: it is lost, won or broken."""


class Listed(BaseModel, frozen=True):
    game_id: str = Field(min_length=1)
    title: str | None = None


class _Echo(BaseModel):
    id: int | str = 0


class _Frame(BaseModel):
    guid: str
    frame: list[list[list[int]]]
    state: StateName
    levels_completed: int = Field(ge=0, le=255)
    win_levels: int = Field(ge=0, le=255)
    available_actions: list[int] = []
    action_input: _Echo = _Echo()


class Play(BaseModel, frozen=True):
    guid: str | None = None
    score: float = 0
    actions: int = 0
    levels_completed: int = 0
    level_actions: tuple[int, ...] | None = None
    state: StateName | None = None


class ScoredGame(BaseModel, frozen=True):
    id: str
    score: float = 0
    level_count: int = 0
    runs: tuple[Play, ...] = ()


class Scores(BaseModel, frozen=True):
    """The server's own account of a scorecard."""

    score: float
    environments: tuple[ScoredGame, ...] = ()


class _Opened(BaseModel):
    card_id: str


@dataclass(frozen=True)
class Tally:
    """What a scorecard says of one game that we joined."""

    actions: int
    levels_completed: int
    state: State  # "dead" stays on after a reset


def list_games(api: Connection) -> list[Listed]:
    return api.ask("games", None, TypeAdapter(list[Listed]).validate_json)


def open_card(api: Connection, tags: Sequence[str], competition: bool) -> str:
    # The server takes any value of this key, even false, to mean yes.
    body = {"tags": list(tags)} | ({"competition_mode": True} if competition else {})
    return api.ask("scorecard/open", body, _Opened.model_validate_json).card_id


def read_card(
    api: Connection, card_id: str, check: Check = carry_on, seconds: float | None = None
) -> Scores:
    path = f"scorecard/{quote(card_id, safe='')}"
    return api.ask(path, None, Scores.model_validate_json, check, seconds)


def close_card(api: Connection, card_id: str) -> Scores:
    body = {"card_id": card_id}
    return api.ask("scorecard/close", body, Scores.model_validate_json, seconds=CLOSE_SECONDS)


def await_server(api: Connection, check: Check) -> None:
    with suppress(Denied):  # any answer will do
        api.ask("healthcheck", None, bytes, check)


def tally(scores: Scores, guid: str) -> Tally | None:
    plays = [
        (game, play) for game in scores.environments for play in game.runs if play.guid == guid
    ]
    if not plays:
        return None
    # A reset that restarts the game is not counted, but starts another play under the same guid.
    actions = sum(play.actions for _, play in plays) + len(plays) - 1
    game, last = plays[-1]
    name, done = last.state or "NOT_FINISHED", last.levels_completed
    state = read_state(name, done, game.level_count, after_reset=not last.actions)
    return Tally(actions, done, state)


def join(api: Connection, card_id: str, game_id: str) -> tuple[str, Response]:
    """One attempt to open a game: its guid, and its first board."""
    body = {"card_id": card_id, "game_id": game_id}
    answer, response = api.attempt("cmd/RESET", body, partial(_parse_frame, after_reset=True))
    return answer.guid, response


def command(api: Connection, card_id: str, game_id: str, guid: str, action: Action) -> Response:
    """One attempt to play an action."""
    number = NAMES.index(action.name)
    body = {"game_id": game_id, "guid": guid, **action_data(action)}
    parse = partial(_parse_frame, after_reset=not number)
    try:
        if number:
            answer, response = api.attempt(f"cmd/ACTION{number}", body, parse)
        else:
            answer, response = api.attempt("cmd/RESET", body | {"card_id": card_id}, parse)
    except Denied as denial:
        if "GAME_NOT_STARTED" in str(denial):
            raise GameOver(str(denial)) from None
        raise
    if not number and answer.action_input.id not in (0, "RESET"):
        # Competition mode answers a reset that it will not do with the last action's animation.
        return replace(response, frames=response.frames[-1:])
    return response


def _parse_frame(content: bytes, *, after_reset: bool) -> tuple[_Frame, Response]:
    answer = _Frame.model_validate_json(content)
    if not answer.frame:
        raise GameOver("the server sent no board")
    try:
        frames = own_frames(answer.frame)
    except OverflowError as error:
        raise ValueError(error) from None
    available = action_names(answer.available_actions)
    done, levels = answer.levels_completed, answer.win_levels
    state = read_state(answer.state, done, levels, after_reset=after_reset)
    return answer, Response(frames, state, done, levels, available)
