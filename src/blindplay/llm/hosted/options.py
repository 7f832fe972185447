"""How each request is asked for: its output cap, its cache and its thinking."""

from collections.abc import Mapping
from typing import Any

from blindplay.core.errors import UserError
from blindplay.llm.hosted.facts import Facts
from blindplay.llm.model import Request
from blindplay.llm.settings import Effort, ModelSettings

type Options = dict[str, Any]  # pydantic-ai's model settings, each provider's own included

# The lifetime counts from the start of a request, so one long thought outlasts five minutes. An
# hour costs 0.75 of the input price more, once for each new token. A lapse costs 1.15 of it for
# the whole context, so the hour pays if one or two turns between compactions are long.
CLAUDE_CACHE = "1h"

THINKING_TOKENS: dict[Effort, int] = {  # what an effort stands for, where a budget is needed
    "none": 0,
    "minimal": 1024,  # Anthropic's smallest budget
    "low": 2048,
    "medium": 10_000,
    "high": 16_384,
    "xhigh": 32_768,
    "max": 65_536,
}
# Without it, a Claude that takes a budget thinks only once, and never after a tool's result.
INTERLEAVED_THINKING = "interleaved-thinking-2025-05-14"


def check_effort(settings: ModelSettings, facts: Facts) -> None:
    effort = settings.reasoning_effort
    if effort and facts.efforts and effort not in facts.efforts:
        raise UserError(
            f"the model {settings.served_name!r} does not take reasoning_effort {effort!r}. "
            f"It takes: {', '.join(facts.efforts)}."
        )


def request_options(
    settings: ModelSettings, facts: Facts, profile: Mapping[str, Any], request: Request
) -> Options:
    cap = _output_cap(request.max_output_tokens, facts)
    options: Options = {
        "max_tokens": cap,
        "cache": CLAUDE_CACHE if facts.is_claude else True,
        "extra_body": dict(settings.extra_body),
    }
    if settings.temperature is not None:
        options["temperature"] = settings.temperature
    if facts.cannot_think:
        return options
    limit = request.thinking_budget
    effort = _effort(settings.reasoning_effort, limit, facts)
    budget = _budget(settings, facts, limit, cap) if facts.takes_budget else None
    if settings.provider == "anthropic":
        return options | _anthropic(effort, budget, profile)
    if settings.provider == "openai":
        return options | _openai(effort, facts)
    reasoning = _openrouter(effort, budget)
    options["extra_body"].setdefault("reasoning", reasoning)
    if facts.is_claude and reasoning.get("enabled"):
        options.pop("temperature", None)  # it takes none while it thinks
    if budget:
        options["extra_headers"] = {"x-anthropic-beta": INTERLEAVED_THINKING}
    return options


def _output_cap(tokens: int, facts: Facts) -> int:
    return min(tokens, facts.max_output_tokens or tokens)


def _effort(chosen: Effort | None, limit: int | None, facts: Facts) -> Effort | None:
    """The highest effort within the limit, or else the model's lowest. None is its own default."""
    if limit is None or facts.efforts is None or limit >= THINKING_TOKENS[chosen or "high"]:
        return chosen
    if limit < THINKING_TOKENS["minimal"]:
        return facts.efforts[0]
    efforts = [effort for effort in facts.efforts if effort != "none"]
    within = [effort for effort in efforts if THINKING_TOKENS[effort] <= limit]
    return within[-1] if within else efforts[0]


def _budget(settings: ModelSettings, facts: Facts, limit: int | None, cap: int) -> int:
    """The same for every request while it fits, since it is part of the cached prompt."""
    usual_cap = _output_cap(settings.max_output_tokens, facts)
    budget = min(THINKING_TOKENS[settings.reasoning_effort or "medium"], usual_cap * 3 // 4)
    if budget > cap * 3 // 4:
        budget = cap // 2
    if limit is not None:
        budget = min(budget, limit)
    return budget if budget >= THINKING_TOKENS["minimal"] else 0


def _anthropic(effort: Effort | None, budget: int | None, profile: Mapping[str, Any]) -> Options:
    if budget:
        thinking = {"type": "enabled", "budget_tokens": budget, "display": "summarized"}
        options: Options = {
            "anthropic_thinking": thinking,
            "anthropic_betas": [INTERLEAVED_THINKING],
        }
        return options | ({"thinking": effort} if effort else {})  # for a model that takes both
    if effort == "none" or budget == 0:
        if profile.get("anthropic_disables_thinking_with_between_tools"):
            return {"anthropic_thinking": {"type": "between_tools"}}
        return {"anthropic_thinking": {"type": "disabled"}}
    options = {"anthropic_thinking": {"type": "adaptive", "display": "summarized"}}
    return options | ({"anthropic_effort": effort} if effort else {})


def _openai(effort: Effort | None, facts: Facts) -> Options:
    if effort == "none":
        return {"openai_reasoning_effort": effort}
    if effort:
        return {"openai_reasoning_effort": effort, "openai_reasoning_summary": "auto"}
    return {"thinking": True, "openai_reasoning_summary": "auto"} if facts.efforts else {}


def _openrouter(effort: Effort | None, budget: int | None) -> Options:
    if budget:
        return {"enabled": True, "max_tokens": budget}
    if effort == "none" or budget == 0:
        return {"effort": "none"}
    return {"enabled": True, "effort": effort} if effort else {"enabled": True}
