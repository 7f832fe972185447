"""Finding what a chat template drops, from how the prompt grows when something is added."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from blindplay.journal.model_events import Prompted, Replied, ToolCall
from blindplay.llm.model import Request

_WORDS = 100
_FILLER = " ".join(["blue", "wall", "moves", "left"] * (_WORDS // 4))  # a token a word, or more

type Measure = Callable[[Request], Awaitable[int | None]]


@dataclass(frozen=True)
class Template:
    drops_calls: bool = False
    drops_reasoning: bool = False  # in the field that the server sends it in
    drops_tags: bool = False  # also when it is written into the text, between <think> tags


async def examine(measure: Measure, field: str) -> Template | None:
    """None if the server does not measure prompts. `field` is where reasoning goes."""

    async def size(code: str = "", text: str = "", **reasoning: str) -> int:
        call = ToolCall(id="examine01", code=f"print(1) # {code}")
        messages = (
            Prompted(role="system", text="Be brief.", tool_description="Run Python."),
            Prompted(role="user", text="Print 1."),
            Replied.model_validate({"text": f"Printing. {text}", "calls": [call], **reasoning}),
            Prompted(role="tool", text="1", call_id=call.id),
        )
        return await measure(Request(messages, 1)) or 0

    async def dropped(**added: str) -> bool:
        return await size(**added) < plain + _WORDS // 2

    plain = await size()
    if not plain or await dropped(text=_FILLER):  # no template drops that, so the sizes are made up
        return None
    drops_reasoning = await dropped(reasoning=_FILLER, reasoning_field=field)
    return Template(
        drops_calls=await dropped(code=_FILLER),
        drops_reasoning=drops_reasoning,
        drops_tags=drops_reasoning and await dropped(reasoning=_FILLER, reasoning_field="content"),
    )
