"""One model at a hosted provider, reached through pydantic-ai's direct API."""

import asyncio
import contextlib
import json
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelResponse

from blindplay.core.errors import UserError
from blindplay.journal.model_events import Replied
from blindplay.llm.hosted import convert, facts
from blindplay.llm.hosted.options import check_effort, request_options
from blindplay.llm.hosted.providers import provider_model
from blindplay.llm.model import Request, ServerError, Traits
from blindplay.llm.settings import ModelSettings

# OpenAI keeps these from an organization that it has not verified, and says so in these words.
SUMMARIES = "must be verified to generate reasoning summaries"
STREAMING = "must be verified to stream"


class HostedEndpoint:
    """Makes single attempts. All its coroutines must run on one event loop."""

    def __init__(self, settings: ModelSettings, http: httpx2.AsyncClient) -> None:
        self._settings = settings
        self._withheld: frozenset[str] = frozenset()
        try:
            self._model = provider_model(settings, http)
            self._facts = facts.known_facts(settings, self._model)
        except exceptions.UserError as error:
            raise self._unusable(error) from None

    @property
    def traits(self) -> Traits:
        return facts.traits(self._settings, self._facts)

    async def survey(self) -> None:
        """Ask the provider about the model, and refuse an effort that it does not take."""
        name = self._settings.served_name
        if self._settings.provider == "anthropic":
            card = await self._get(f"/v1/models/{quote(name, safe='')}")
            self._facts = facts.with_anthropic_card(self._facts, card)
        elif self._settings.provider == "openrouter":
            listing = await self._get("/models")
            self._facts = facts.with_openrouter_card(self._facts, listing, name)
        check_effort(self._settings, self._facts)

    async def complete(self, request: Request) -> Replied:
        while True:
            withheld = self._withheld
            try:
                return convert.reply(self._priced(await self._ask(request, withheld)))
            except ServerError as error:
                refused = {each for each in (SUMMARIES, STREAMING) if each in error.body}
                if refused <= withheld:
                    raise
                self._withheld |= refused

    async def _ask(self, request: Request, withheld: frozenset[str]) -> ModelResponse:
        options = request_options(self._settings, self._facts, self._model.profile, request)
        if SUMMARIES in withheld:
            options.pop("openai_reasoning_summary", None)
        messages = await asyncio.to_thread(  # it reads pictures, and may resize them
            convert.messages, request, self._model.system, self.traits.max_pictures
        )
        arguments: dict[str, Any] = {
            "model_settings": options,
            "model_request_parameters": convert.parameters(request),
        }
        try:
            if STREAMING in withheld:
                response = await model_request(self._model, messages, **arguments)
            else:
                async with model_request_stream(self._model, messages, **arguments) as stream:
                    async for _ in stream:
                        pass
                response = stream.get()
        except exceptions.ContentFilterError as error:
            why = {"refusal": self._settings.redact(error.message)}
            return ModelResponse([], finish_reason="content_filter", provider_details=why)
        except exceptions.UserError as error:
            raise self._unusable(error) from None
        except exceptions.ModelAPIError as error:
            if (status := _status(error)) is None:
                raise
            raise ServerError(status, _body(error), error.retry_after) from None
        if response.finish_reason is None:
            raise ConnectionError("the reply broke off before its end")
        if response.finish_reason == "error":
            why = (response.provider_details or {}).get("finish_reason", "error")
            raise ServerError(502, f"the provider ended the reply with the finish reason {why}")
        at_the_cap = response.usage.output_tokens == options["max_tokens"]
        if at_the_cap and response.finish_reason == "tool_call":
            response.finish_reason = "length"  # some servers close a half-written call
        return response

    async def _get(self, path: str) -> object:
        """Through the provider's SDK, which knows the headers. None if there is no answer."""
        try:
            return await self._model.client.get(path, cast_to=object, options={"timeout": 5})
        except Exception:  # each SDK has its own errors, and the first request will meet them too
            return None

    def _priced(self, response: ModelResponse) -> ModelResponse:
        """List prices stand in where the provider does not say what it charged."""
        usage = response.usage
        if usage.cost is None and usage.input_tokens:
            with contextlib.suppress(LookupError, ValueError):
                usage.cost = response.cost().total_price
        return response

    def _unusable(self, error: Exception) -> UserError:
        name, why = self._settings.served_name, self._settings.redact(str(error))
        return UserError(f"the model {name!r} cannot be used: {why}")


def _status(error: exceptions.ModelAPIError) -> int | None:
    """The status that a provider's error stands for. None for a fault on the way."""
    match error:
        case exceptions.ModelHTTPError() if error.status_code >= 400:
            return error.status_code
        case exceptions.ModelConnectionError() | exceptions.UnexpectedModelBehavior():
            return None
        case exceptions.ModelQuotaExceededError():
            return 402
        case exceptions.ModelRateLimitError():
            return 429
        case exceptions.ModelRequestRejectedError():
            return 400
    return 502


def _body(error: exceptions.ModelAPIError) -> str:
    # The SDK's own error keeps OpenRouter's metadata, which holds the cause.
    body = getattr(error.__cause__, "body", None) or error.body or error.message
    return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
