"""Runs as a chat dataset: JSON Lines, one unbroken conversation a line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError, field_validator

from blindplay.core.errors import UserError, first_problem
from blindplay.env.harness import standing_text
from blindplay.env.workspace import Feedback
from blindplay.journal.log import Event
from blindplay.journal.model_events import Prompted, Replied, ToolCall
from blindplay.journal.rewards import Weights, reward_terms
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.journal.summary import summarise
from blindplay.journal.workspace_events import Called, Returned
from blindplay.llm.transcript import Transcript, apply, is_aside, turn_starts
from blindplay.settings.run import stored_settings
from blindplay.training.chat import Json, chat_messages, chat_tools


def write_dataset(
    runs: Sequence[Run], path: Path, *, min_score: float = 0.0, weights: Weights | None = None
) -> int:
    """Write the games that scored at least `min_score` percent, and return how many lines."""
    rows = (
        row
        for run in runs
        for entry in run.info.games
        for row in _rows(run, entry, min_score, weights or Weights())
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, count = path.with_name(f"{path.name}.new"), 0
    try:
        with draft.open("w", encoding="utf-8") as file:
            for row in rows:
                print(json.dumps(row), file=file)
                count += 1
        if not count:
            raise UserError(
                f"nothing to export: no game with a score of at least {min_score:g} has a "
                "conversation. Lower the least score, or name a run that a model played"
            )
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count


def conversations(events: Iterable[Event]) -> Iterator[Transcript]:
    """The player's conversation, split wherever it was rewritten. Each ends on a new reply."""
    messages: Transcript = ()
    answered: Transcript = ()
    for event in events:
        if is_aside(event):
            continue
        messages = apply(messages, event)
        if isinstance(event, Replied) and not event.dropped:
            if messages[: len(answered)] != answered:
                yield answered
            answered = messages
    if answered:
        yield answered


def _rows(run: Run, entry: EpisodeSpec, min_score: float, weights: Weights) -> Iterator[Json]:
    log = run.log(entry)
    events = list(log.events())
    score = summarise(entry, events).score
    if (score or 0.0) < min_score:
        return
    terms = reward_terms(events)
    spoken = _as_conversation(run, events) if run.info.player == "external" else events
    for part, messages in enumerate(conversations(spoken)):
        pictures = [
            {"message": place, "path": str((log.pictures / name).absolute())}
            for place, message in enumerate(messages)
            if isinstance(message, Prompted)
            for name in message.pictures
        ]
        yield {
            "messages": chat_messages(messages),
            "tools": chat_tools(messages),
            # As text, since a column that starts with empty lists gets a type that nothing fits.
            "pictures": json.dumps(pictures),
            "game_id": entry.game_id,
            "seed": entry.seed,
            "part": part,
            "turns": len(turn_starts(messages)),
            "score": score or 0.0,
            "reward": weights.total(terms),
            "terms": {name: float(value) for name, value in asdict(terms).items()},
        }


def _as_conversation(run: Run, events: Iterable[Event]) -> Iterator[Event]:
    """An external player's calls and results. What it thought never reached the journal."""
    harness = run.info.harness
    brief, description = harness.brief, harness.tool_description
    if brief is None:  # a run of format 1 did not store them
        brief, description = standing_text(stored_settings(run.info.settings), harness)
    yield Prompted(role="system", text=brief, tool_description=description)
    call = None
    for number, event in enumerate(events):
        if isinstance(event, Called):
            call = ToolCall(id=f"{number:09}", code=event.code)
        elif isinstance(event, Returned):
            if call:
                yield Replied(calls=(call,))
            result = Feedback.of(event)
            yield Prompted(
                role="tool" if call else "user",
                text=result.text,
                pictures=result.pictures,
                call_id=call.id if call else None,
            )
            call = None


def read_dataset(path: Path) -> Iterator[Json]:
    """The conversations of a file that `write_dataset` wrote, or that is like one."""
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.decode("utf-8-sig", errors="replace").strip():
                continue
            try:
                row = json.loads(line)
                _Row.model_validate(row)
            except ValidationError as error:
                raise UserError(f"{path}, line {number}: {first_problem(error)}") from None
            except (ValueError, RecursionError):
                raise UserError(f"{path}, line {number} is not JSON in UTF-8") from None
            yield {"messages": row["messages"], "tools": row.get("tools") or []}


class _Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str


class _Row(BaseModel):
    messages: list[_Message]
    tools: list[Json] | None = None

    @field_validator("messages")
    @classmethod
    def _opens_with_a_prompt(cls, messages: list[_Message]) -> list[_Message]:
        if messages and messages[0].role == "assistant":
            raise ValueError("a conversation must begin with a prompt")
        return messages
