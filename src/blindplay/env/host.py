"""The harness's answers to the sandbox. Player code can forge any request, so each is checked."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import Field, NonNegativeInt, ValidationError, validate_call

from blindplay.core.errors import Refused, first_problem
from blindplay.core.steps import Step
from blindplay.env.alerts import Activity, Alert, StuckDetector
from blindplay.env.batch import Batch, StopOn
from blindplay.env.ledger import Ledger, describe
from blindplay.env.own_view import Viewed
from blindplay.env.report import Reporter
from blindplay.env.session import Session
from blindplay.journal.log import Event
from blindplay.journal.workspace_events import Mispredicted
from blindplay.perception.grids import Box
from blindplay.perception.layout import Layout
from blindplay.perception.legend import Key
from blindplay.perception.pictures import picture, png
from blindplay.sandbox.guest import protocol
from blindplay.settings.workspace import WorkspaceSettings

MAX_PICTURES = 4
MAX_PICTURE_SIDE = 2048
_MAX_CHANGES_A_CALL = 200


@dataclass
class CallRecord:
    """What one call has done so far."""

    steps: list[Step] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    predicted: list[int] = field(default_factory=list)  # the steps that met an `expect`
    pictures: list[bytes] = field(default_factory=list)
    ledger_changes: int = 0
    view: Viewed | None = None


class Host:
    def __init__(
        self,
        session: Session,
        settings: WorkspaceSettings,
        read_only: bool,
        helpers: Mapping[str, str],
    ) -> None:
        self._helpers = dict(helpers)
        self._session = session
        self._settings = settings
        self._read_only = read_only
        self._batch: Batch | None = None
        self._unjudged = False  # the last step has not been called mispredicted
        self.reporter = Reporter(session.timer, settings.symbols, settings.pictures)
        self.detector = StuckDetector(session.timer)
        self.ledger = Ledger(self._record_change)
        self.turn = CallRecord()
        self.may_act = True

    def answer(self, request: dict[str, Any]) -> object:
        """The answer to a request, or a `Refused` for the sandbox to raise."""
        handler = getattr(self, f"_on_{request.pop('op', None)}", None)
        if handler is None or "self" in request:
            return Refused("unknown request")
        try:
            return handler(**request)
        except ValidationError as error:
            return Refused(first_problem(error))
        except Refused as refused:
            return refused

    def watch(self, step: Step) -> None:
        self.turn.steps.append(step)
        self.reporter.observe(step)
        self.detector.observe(step, self._session.obs)

    def begin_turn(self) -> CallRecord:
        self.reporter.scanned.clear()
        self.turn = CallRecord()
        return self.turn

    def end_turn(self, did: Activity) -> Alert | None:
        """The turn's one alert, if it has any. Its report must have been made."""
        news = self.reporter.told_news
        return self.detector.end_turn(did, self.turn.steps, self._session.obs, news)

    def board_picture(self) -> list[bytes]:
        return [png(picture(self._session.obs.grid))] if self._settings.pictures else []

    def _record_change(self, event: Event) -> None:
        if not self._read_only:
            self._session.record(event)

    def _count_change(self) -> None:
        # The journal lies outside the sandbox's disk cap.
        self.turn.ledger_changes += 1
        if self.turn.ledger_changes > _MAX_CHANGES_A_CALL:
            raise Refused(f"one call can change the ledger {_MAX_CHANGES_A_CALL} times at most")

    @validate_call
    def _on_setup(self) -> protocol.Setup:
        settings = self._settings
        return protocol.Setup(
            settings.symbols, settings.call_seconds, settings.memory_mb, self._helpers
        )

    @validate_call
    def _on_update(self, have: NonNegativeInt) -> protocol.Update:
        session = self._session
        return protocol.pack(session.history, have, session.obs, session.timer.mask)

    @validate_call
    def _on_act(
        self,
        have: NonNegativeInt,
        count: NonNegativeInt,
        plan: list[str] | None = None,
        stop_on: list[StopOn] | None = None,
        expecting: bool = False,
    ) -> tuple[protocol.Update, str | None]:
        """Begin a plan or, given none, go on with the last."""
        if self._read_only or not self.may_act:
            raise Refused("you are here to advise, and cannot act")
        if plan is not None:
            self._batch = Batch(self._session, self.reporter, plan, stop_on or ())
        if self._batch is None:
            raise Refused("there is no plan to go on with")
        before = len(self.turn.steps)
        stopped = self._batch.advance(count, self.watch)
        self._unjudged = len(self.turn.steps) > before
        if expecting:
            self.turn.predicted += [step.index for step in self.turn.steps[before:]]
        if stopped:
            self.turn.stops.append(stopped)
        return self._on_update(have), stopped

    @validate_call
    def _on_mispredict(self, detail: str) -> str:
        if self._batch is None or not self._unjudged:
            raise Refused("there is no step to have mispredicted")
        self._unjudged = False
        del self.turn.predicted[-1:]
        detail = detail[:600].rstrip(".")
        self._session.record(Mispredicted(detail=detail))
        self.turn.stops.append(self._batch.stop(f"`expect` failed: {detail}"))
        return self.turn.stops[-1]

    @validate_call
    def _on_show(self, encoded: str) -> None:
        if not self._settings.pictures:
            raise Refused("pictures are off in this game; use print(text())")
        if len(self.turn.pictures) == MAX_PICTURES:
            raise Refused(f"one call can show {MAX_PICTURES} pictures; a list of grids makes one")
        self.turn.pictures.append(_checked_png(encoded))

    @validate_call
    def _on_map(self) -> tuple[Layout | None, dict[Key, tuple[int, str]]]:
        atlas, obs = self.reporter.boards.atlas, self._session.obs
        atlas.enter(obs.level, obs.grid)
        return atlas.layout, atlas.legend.kinds

    @validate_call
    def _on_view(self, text: str, missed: Sequence[Box] = (), failed: bool = False) -> None:
        self.turn.view = Viewed(text[: protocol.MAX_VIEW_CHARACTERS], missed, failed)

    @validate_call
    def _on_goal(self, text: Annotated[str, Field(min_length=1)], evidence: str) -> int:
        self._count_change()
        guess = self.ledger.state(text, evidence)
        if guess.status == "ruled out":
            self.turn.notices.append(describe(guess))
        return guess.number

    @validate_call
    def _on_settle(
        self,
        number: int,
        status: Literal["open", "confirmed", "ruled out"],
        evidence: str,
        announce: bool,
    ) -> None:
        self._count_change()
        guess = self.ledger.settle(number, status, evidence)
        if announce:
            self.turn.notices.append(describe(guess))

    @validate_call
    def _on_ledger(self) -> str:
        return str(self.ledger)


def _checked_png(encoded: str) -> bytes:
    """A broken or huge picture would make the model's server refuse every later request."""
    try:
        content = base64.b64decode(encoded)
        with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
            if max(image.size) > MAX_PICTURE_SIDE:
                raise ValueError(f"it is over {MAX_PICTURE_SIDE} pixels on a side")
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Refused(f"the picture cannot be shown: {error}") from None
    return content
