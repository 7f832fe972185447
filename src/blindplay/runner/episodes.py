"""The inductive agent with the caller's own model: give me the next request; here is the reply."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from blindplay.agents.inductive import InductiveAgent
from blindplay.analysis.export.messages import Json, template_messages
from blindplay.core.errors import RunError, Stop, UserError
from blindplay.core.stop_reasons import FAILURES, StopReason
from blindplay.env.env import Env
from blindplay.env.harness import read_harness
from blindplay.games.catalogue import find_games, versions_of
from blindplay.journal.model_events import Purpose, Replied, Usage
from blindplay.journal.rewards import reward_terms
from blindplay.journal.run import EpisodeSpec, Run, RunInfo
from blindplay.journal.summary import summarise
from blindplay.llm.chat.convert import chat_tools
from blindplay.llm.model import Request as ModelRequest
from blindplay.llm.model import TooLong, Traits
from blindplay.sandbox import backends
from blindplay.settings.run import Given, Settings, stored_settings
from blindplay.settings.workspace import WorkspaceSettings

EPISODE_SETTINGS = frozenset(WorkspaceSettings.model_fields.keys() - {"pictures"}) | {
    *("max_actions", "max_tokens", "max_seconds", "max_idle_turns", "second_opinion"),
    *("context_window", "max_output_tokens", "temperature", "rewards", "games_dir", "disguise"),
}


@dataclass(frozen=True)
class Request:
    """What the agent asks its model. `messages` and `tools` go to a chat template as they are."""

    messages: list[Json]
    tools: list[Json]
    max_output_tokens: int
    purpose: Purpose


def episodes(
    games: Sequence[tuple[str, int]],
    *,
    out: str | os.PathLike[str],
    model: str,
    max_turns: int | None = None,
    **settings: Any,
) -> list["Episode"]:
    """Lay out a run in `out`, with an episode for each game and seed. `model` is only recorded.

    The settings are these alone: none is read from the environment.
    """
    given = Given.read(None, **settings).flags
    if unused := given.keys() - EPISODE_SETTINGS:
        known = ", ".join(sorted(EPISODE_SETTINGS))
        raise UserError(f"episodes do not use {min(unused)}; they use {known}")
    if not games or (max_turns is not None and max_turns < 1):
        raise UserError("episodes need at least one game, and a max_turns of at least 1")
    names = list(dict.fromkeys(name for name, _ in games))
    fixed = {"model": model, "agent": "inductive", "games": names, "pictures": False}
    chosen = stored_settings(given | fixed)
    sources = {name: find_games([name], chosen.games_dir)[0] for name in names}
    info = RunInfo(
        sandbox=backends.choose(chosen.sandbox),
        settings=chosen.model_dump(mode="json"),
        harness=read_harness(chosen),
        versions=versions_of(list(sources.values())),
        games=tuple(
            EpisodeSpec.numbered(place, sources[name].game_id, seed)
            for place, (name, seed) in enumerate(games, start=1)
        ),
    )
    run = Run.create(Path(out).expanduser().absolute(), info)
    return [Episode(run, spec, chosen, max_turns) for spec in info.games]


class Episode:
    """One game of the agent that `play` runs, unchanged. `with` starts it, and ends it.

    The agent has a thread, so `reply` returns at once and many episodes' code runs side by side.
    """

    def __init__(
        self, run: Run, spec: EpisodeSpec, settings: Settings, max_turns: int | None
    ) -> None:
        self.game_id, self.seed = spec.game_id, spec.seed
        self._run, self._spec, self._settings = run, spec, settings
        self._model = _CallersModel(settings.context_window or sys.maxsize, max_turns)
        self._agent = threading.Thread(target=self._play, name="episode", daemon=True)
        self._request: Request | None = None
        self._halt: StopReason | None = None

    def request(self) -> Request | None:
        """Wait for the next request, or None once play is over.

        A fault of the harness raises `RunError`: as a reward of nothing, it would be learnt from.
        """
        if self._agent.ident is None:
            raise UserError("this episode has not begun; begin it with `with episode:`")
        self._request = self._request or self._model.requests.get()
        if self._request is None:
            self._model.requests.put(None)  # for the next to ask
            ending = summarise(self._spec, self._run.log(self._spec).events())
            if ending.stop_reason in (*FAILURES, "unfinished"):
                where = f"{self._spec.key} of {self._run.path}"
                raise RunError(f"the episode {where} failed: {ending.detail}")
        return self._request

    def reply(
        self, text: str, *, cut_off: bool = False, input_tokens: int = 0, output_tokens: int = 0
    ) -> None:
        """Answer with all that the model wrote: its thinking and its calls are found in the text.

        Without `input_tokens`, both counts are estimated.
        """
        reasoning, _, words = text.rpartition("</think>")
        reply = Replied(
            reasoning=reasoning.removeprefix("<think>").strip(),
            text=words.strip(),
            cut_off=cut_off,
            usage=Usage(input_tokens=input_tokens, output_tokens=output_tokens),
        )
        self._answer(reply)

    def refuse(self) -> None:
        """Say, as a server would, that the request is too long. A smaller one follows."""
        window = self._settings.context_window
        self._answer(TooLong("the request overflows the window", window))

    @property
    def terms(self) -> dict[str, float]:
        """The reward's terms so far, unweighted."""
        terms = reward_terms(self._run.log(self._spec).events())
        return {name: float(value) for name, value in asdict(terms).items()}

    @property
    def reward(self) -> float:
        return self._settings.rewards.total(reward_terms(self._run.log(self._spec).events()))

    def __enter__(self) -> Self:
        self._agent.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._halt = "interrupted"
        self._model.answers.put(Stop(self._halt))
        self._agent.join()

    def _answer(self, answer: Replied | Exception) -> None:
        if self._request is None:
            raise UserError("there is no request to answer; `request()` gives the next")
        self._request = None
        self._model.answers.put(answer)

    def _play(self) -> None:
        game = self._run, self._spec, self._settings
        # Whatever is raised ends the journal, and `request` reads it from there.
        with (
            suppress(BaseException),
            Env.in_run(*game, model=self._model, halted=lambda: self._halt) as env,
        ):
            InductiveAgent().play(env)
        self._model.requests.put(None)


class _CallersModel:
    def __init__(self, window: int, max_turns: int | None) -> None:
        self.traits = Traits(window)
        self.requests: SimpleQueue[Request | None] = SimpleQueue()
        self.answers: SimpleQueue[Replied | Exception] = SimpleQueue()
        self._turns_left = max_turns or sys.maxsize

    def complete(self, request: ModelRequest) -> Replied:
        if not self._turns_left:
            raise Stop("max_turns")
        messages, tools = template_messages(request.messages), chat_tools(request.messages)
        self.requests.put(Request(messages, tools, request.max_output_tokens, request.purpose))
        if isinstance(answer := self.answers.get(), Exception):
            raise answer
        self._turns_left -= request.purpose == "turn"
        return answer
