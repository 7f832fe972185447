"""The pydantic-ai model for each provider. Each SDK is imported only where it is used."""

from typing import TYPE_CHECKING, Any

import httpx2

from blindplay.llm.hosted.transport import TolerantTransport
from blindplay.llm.settings import ModelSettings

if TYPE_CHECKING:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel


def provider_model(
    settings: ModelSettings, http: httpx2.AsyncClient
) -> "AnthropicModel | OpenAIResponsesModel | OpenRouterModel":
    options: dict[str, Any] = {
        "base_url": settings.url,
        "api_key": settings.key() or "none",  # without one, an SDK would send the environment's
        "default_query": settings.query,
        "http_client": httpx2.AsyncClient(transport=TolerantTransport(http)),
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
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client = AsyncOpenAI(**options)
    if settings.provider == "openai":
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
    # Otherwise a stream that broke off would pass for a whole reply.
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=profile)
