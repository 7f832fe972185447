"""Reading the chat datasets that `blindplay export` writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, field_validator

from blindplay import UserError
from blindplay.core.errors import first_problem

type Json = dict[str, Any]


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
