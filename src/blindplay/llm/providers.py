"""The pydantic-ai model for each kind of server. Each SDK is imported only where it is used."""

from typing import Any

import httpx2
from pydantic_ai.models import Model

from blindplay.llm.settings import ModelSettings


def provider_model(settings: ModelSettings, http: httpx2.AsyncClient) -> Model:
    options: dict[str, Any] = {
        "base_url": settings.url,
        "api_key": settings.key() or "none",  # without one, an SDK would send the environment's
        "default_query": settings.query,
        "http_client": http,
        "timeout": http.timeout,
        "max_retries": 0,  # ours can be interrupted, and are journalled
    }
    name = settings.served_name
    if settings.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(anthropic_client=AsyncAnthropic(**options))
        return AnthropicModel(name, provider=anthropic)

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client = AsyncOpenAI(**options)
    if settings.provider == "openai":
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
    _send_messages_directly(client.chat.completions)
    if settings.provider == "openrouter":
        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client))
    # The same profile whatever the name: reasoning goes back in the field that it came in.
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=settings.hosted is not None
    )
    server = OpenAICompatibleProvider("compatible", openai_client=client, profile=lambda _: profile)
    return OpenAIChatModel(name, provider=server)


def _send_messages_directly(completions: Any) -> None:
    """Skip the SDK's walk over every message, which is most of a long request's CPU time.

    The messages are plain JSON already, and an extra body is sent without that walk. If it has
    messages, the others are appended to that very list.
    """
    create = completions.create

    def create_quickly(*, messages: Any, extra_body: Any = None, **rest: Any) -> Any:
        body = {"messages": [], **(extra_body or {})}
        body["messages"] += messages
        _steady_empty_reasoning(body["messages"])
        return create(messages=[], extra_body=body, **rest)

    completions.create = create_quickly


def _steady_empty_reasoning(messages: list[dict[str, Any]]) -> None:
    """Give a reply without reasoning an empty field only if an earlier reply had the field.

    Some servers insist on it. pydantic-ai adds and removes it as later messages arrive, which
    would change a prefix that has been sent.
    """
    used = None
    for message in (message for message in messages if message["role"] == "assistant"):
        for field in ("reasoning", "reasoning_content"):
            if message.get(field):
                used = field
            else:
                message.pop(field, None)
        if used:
            message.setdefault(used, "")
