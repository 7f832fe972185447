"""Our events, written as the toolkit writes its recordings."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from blindplay.core.actions import NAMES, RESET, Action
from blindplay.games.disguise import Disguise
from blindplay.games.engine import action_data
from blindplay.journal.game_events import Acted, Started
from blindplay.journal.log import Event
from blindplay.journal.recording_file import TOOLKIT_NAMES
from blindplay.journal.run import EpisodeSpec

_STATE_NAMES = {"playing": "NOT_FINISHED", "dead": "GAME_OVER", "won": "WIN"}


def recording_lines(
    events: Iterable[Event],
    entry: EpisodeSpec,
    guid: str,
    disguise: int | None = None,
    fork: str | None = None,
) -> Iterator[str]:
    """A line for each action. The disguise is taken off, so that they replay on the named game."""
    undo = None if disguise is None else _inverse(Disguise.from_seed(disguise))
    for event in events:
        if not isinstance(event, Started | Acted):
            continue
        action = Action(event.action) if isinstance(event, Acted) else RESET
        response = event.response()
        if undo:
            action, response = undo.action(action), undo.response(response)
        # The format's one free field holds a practice game's seed, and a fork's label.
        about: dict[str, object] = {}
        if isinstance(event, Started):
            about |= {"seed": entry.seed} if event.baseline_source == "solver" else {}
            about |= {"blindplay_fork": fork} if fork else {}
        data = {
            "game_id": entry.game_id,
            "state": _STATE_NAMES[response.state],
            "levels_completed": response.levels_completed,
            "win_levels": response.levels,
            "action_input": {
                "id": TOOLKIT_NAMES[NAMES.index(action.name)],
                "data": action_data(action),
                "reasoning": about or None,
            },
            "guid": guid,
            "full_reset": isinstance(event, Started),
            "available_actions": [NAMES.index(name) for name in response.available],
            "frame": response.frames.tolist(),
        }
        timestamp = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="microseconds")
        yield json.dumps({"timestamp": timestamp, "data": data}) + "\n"


def _inverse(disguise: Disguise) -> Disguise:
    shown = disguise.colours  # the reflection undoes itself
    return replace(disguise, colours=tuple(shown.index(colour) for colour in range(len(shown))))
