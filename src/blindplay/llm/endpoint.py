"""One model on one server, reached through pydantic-ai's direct API. Slow to import."""

import contextlib
from typing import Any

import httpx2
from pydantic_ai import ModelSettings as RequestSettings
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model as ProviderModel

from blindplay.core.errors import UserError
from blindplay.journal.model_events import Replied
from blindplay.llm import wire
from blindplay.llm.faults import Passing, UnknownModel, diagnose
from blindplay.llm.model import Rejected, Request
from blindplay.llm.providers import provider_model
from blindplay.llm.sent import Chat, Sent
from blindplay.llm.settings import ModelSettings, without_credentials
from blindplay.llm.transcript import count_pictures

ASSUMED_WINDOW = 32_768

# Chat templates drop the reasoning of earlier turns unless asked not to: Qwen's, then GLM's.
KEEP_REASONING = {"preserve_thinking": True, "clear_thinking": False}
OPEN_WEIGHT_SERVERS = ("vllm", "sglang", "llamacpp")  # others may refuse what they do not know
OPEN_WEIGHT_TEMPERATURE = 0.6  # Tufa Labs found higher ones worse


class Endpoint:
    """Makes single attempts. All its coroutines must run on one event loop."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.address = without_credentials(settings.url)
        self.surveyed = False
        self._http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(settings.timeout_seconds, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )
        self._model: ProviderModel = provider_model(settings, self._http)
        self._sent = Sent()
        self._names: list[str] = []
        self._card: dict[str, Any] = {}  # what the server says of the model
        self._served_window: int | None = None

    @property
    def window(self) -> tuple[int, str]:
        """The context window, and where the figure comes from."""
        known = self._model.context_window if self.settings.provider else None
        sources = [
            (self.settings.context_window, "set"),
            (self._served_window, "from the server"),
            (known, "known for this model"),
        ]
        return next(((size, why) for size, why in sources if size), (ASSUMED_WINDOW, "assumed"))

    async def survey(self) -> None:
        """Ask the server what it serves. Servers need not say, so no failure here is an error."""
        if self.settings.provider in ("openai", "anthropic"):
            self.surveyed = True
            return
        match await self._get(f"{self.settings.url}/models"):
            case {"data": list(listed)}:
                cards = {str(card.get("id")): card for card in listed if isinstance(card, dict)}
                self._names, self.surveyed = list(cards), True
                only = next(iter(cards.values())) if len(cards) == 1 else {}
                self._card = cards.get(self.settings.served_name, only)
        size = self._card.get("max_model_len") or self._card.get("context_length")
        if self._card.get("owned_by") == "llamacpp":
            match await self._get(f"{self.settings.url.removesuffix('/v1')}/props"):
                case {"default_generation_settings": {"n_ctx": slot_size}}:
                    size = slot_size
        self._served_window = size if isinstance(size, int) and size > 0 else None

    async def complete(self, request: Request) -> Replied:
        chat, news = self._sent.split(request)
        messages = wire.messages(news, self._model.system)
        try:
            response = await model_request(
                self._model,
                messages,
                model_settings=self._request_settings(request, chat),
                model_request_parameters=wire.parameters(request),
            )
        except Exception as error:  # a garbled answer can break the SDKs in any way
            raise self._explain(error, request) from None  # the original may quote the key
        if chat:
            self._sent.keep(request, chat)
        self._add_cost(response)
        return wire.reply(response)

    async def _get(self, url: str) -> object:
        headers = {"Authorization": f"Bearer {key}"} if (key := self.settings.key()) else {}
        try:
            answer = await self._http.get(
                url, headers=headers, params=self.settings.query, timeout=5
            )
            return answer.json()
        except (httpx2.HTTPError, ValueError):
            return None

    def _request_settings(self, request: Request, chat: Chat) -> RequestSettings:
        settings = self.settings
        body: dict[str, Any] = dict(settings.extra_body)
        chosen = RequestSettings(max_tokens=request.max_output_tokens, extra_body=body)
        if self._card.get("owned_by") in OPEN_WEIGHT_SERVERS:
            chosen["temperature"] = OPEN_WEIGHT_TEMPERATURE
            given = body.get("chat_template_kwargs")
            body["chat_template_kwargs"] = {
                **KEEP_REASONING,
                **(given if isinstance(given, dict) else {}),
            }
        if settings.temperature is not None:
            chosen["temperature"] = settings.temperature
        effort = settings.reasoning_effort
        if settings.provider:
            chosen["cache"] = True
            if effort:
                chosen["thinking"] = False if effort == "none" else effort
        else:
            body["messages"] = chat  # providers' cache marks move, so only here is a prefix fixed
            if effort:
                body.setdefault("reasoning_effort", effort)
        return chosen

    def _add_cost(self, response: ModelResponse) -> None:
        """List prices hold at the providers, and not for the same name on the user's server."""
        if response.usage.cost is None and (self.settings.provider or self.settings.hosted):
            with contextlib.suppress(LookupError, ValueError):
                response.usage.cost = response.cost().total_price

    def _explain(self, error: Exception, request: Request) -> Exception:
        redact, name = self.settings.redact, self.settings.served_name
        match error:
            case exceptions.ModelHTTPError():
                fault = diagnose(
                    error.status_code,
                    redact(str(error.body or "no explanation")),
                    name=name,
                    has_pictures=count_pictures(request.messages) > 0,
                    retry_after=error.retry_after,
                )
            case exceptions.ModelRequestRejectedError() | exceptions.ContentFilterError():
                fault = Rejected(f"the model refused a request ({redact(str(error)):.500})")
            case exceptions.UserError():
                fault = UserError(f"the model {name!r} cannot be used: {redact(str(error))}")
            case _:  # no connection, no answer in time, or an answer that is not a reply
                fault = Passing(f"{' '.join(redact(str(error)).split()):.300}")
        if isinstance(fault, UnknownModel):
            served = ", ".join(self._names[:10])
            mend = f"It serves: {served}." if served else "Check --model and --base-url."
            return UserError(f"{self.address} has no model {name!r} ({fault}). {mend}")
        return fault
