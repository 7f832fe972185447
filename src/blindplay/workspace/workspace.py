"""The one tool that every player gets: Python in a sandbox, and a report of what it did."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from blindplay.core.errors import Stop
from blindplay.journal.workspace_events import Alerted, Called, Returned
from blindplay.perception.pictures import png
from blindplay.session.session import Session
from blindplay.workspace import brief, recovery
from blindplay.workspace.host import Host, Turn
from blindplay.workspace.kernel import Kernel
from blindplay.workspace.settings import WorkspaceSettings

_MAX_STOPS = 3
_MAX_NOTICES = 5


@dataclass(frozen=True)
class Result:
    text: str
    pictures: tuple[str, ...] = ()  # file names in the game's pictures folder
    wants_second_opinion: bool = False
    failed: bool = False  # the call raised, timed out or was killed

    @classmethod
    def of(cls, event: Returned, wants_second_opinion: bool = False) -> Self:
        text = "\n\n".join(filter(None, (event.output, event.report)))
        text = text or "(no output, and no action)"
        return cls(text, event.pictures, wants_second_opinion, failed=not event.ok)


class Workspace:
    def __init__(
        self,
        session: Session,
        settings: WorkspaceSettings,
        hidden: Sequence[Path] = (),
        read_only: bool = False,
    ) -> None:
        """`hidden` are folders that the sandbox must never expose.

        A read-only workspace has the history but cannot act, and leaves no calls in the journal.
        """
        self.brief = brief.brief(settings)
        self.tool_description = brief.tool_description(settings)
        self._session = session
        self._read_only = read_only
        self._host = Host(session, settings, read_only)
        self._cleanup = ExitStack()
        files = session.journal.log.files
        if read_only:
            files = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        files.mkdir(exist_ok=True)
        self._kernel = Kernel(files, settings, self._host.answer, hidden)
        self._cleanup.callback(self._kernel.close)
        self._past = recovery.Past()
        if session.resumed or read_only:
            self._recover()

    def opening(self) -> Result:
        """The first report."""
        result = self.look()
        self._record(Returned(output="", report=result.text, pictures=result.pictures))
        return result

    def look(self) -> Result:
        """The board as it stands."""
        self._catch_up()
        obs, reporter = self._session.obs, self._host.reporter
        return Result(reporter.opening(obs), self._save(self._host.board_picture()))

    def run(self, code: str, said: str = "", *, same_turn: bool = False) -> Result:
        """Run the player's code. `said` is what the player wrote beside it.

        `same_turn` marks a reply's later calls, which do not count as turns of their own.

        Raises `Stop` if the run halts meanwhile: left without a result, the call is run again on
        resuming, so the rest of its plan is not lost.
        """
        session, host = self._session, self._host
        lines = self._restore_definitions()
        if code != self._past.cut_call:
            self._catch_up()
        self._past.cut_call = None
        turn = host.turn = Turn()
        self._record(Called(code=code))
        execution = self._kernel.run(code, halted=lambda: session.halted)
        self._catch_up()  # a cut call, run again, may not get as far as it did
        if turn.steps or turn.stops:
            lines.append(host.reporter.turn(turn.steps, session.obs, turn.stops[-_MAX_STOPS:]))
            if picture := host.reporter.picture(turn.steps, session.obs):
                turn.pictures.append(png(picture))
        lines += [*turn.notices[-_MAX_NOTICES:], *self._session_notices()]
        lines += self._alert(turn, said, same_turn)
        if reason := session.stop_reason:
            if session.paused:
                raise Stop(reason)
            lines.append(f"Play is over ({reason}).")
        report, pictures = "\n".join(lines), self._save(turn.pictures)
        output = execution.output.rstrip()
        returned = Returned(output=output, report=report, pictures=pictures, ok=execution.ok)
        self._record(returned)
        return Result.of(returned, _last_resort(turn))

    def idle(self, said: str) -> Result:
        """Note a turn with no call. The text is empty unless that raises an alert."""
        turn = Turn()
        lines = [*self._session_notices(), *self._alert(turn, said)]
        return Result("\n".join(lines), (), _last_resort(turn))

    def memory(self) -> str:
        """What must outlive a compaction: the ledger, and what the player has built."""
        restarted = self._restore_definitions()
        inventory = self._kernel.run("_inventory()").output.strip()
        history = f"`history` holds all {len(self._session.history)} steps."
        return "\n".join(filter(None, (str(self._host.ledger), *restarted, inventory, history)))

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _recover(self) -> None:
        """Catch up with the journal, up to the start of a call that was cut off.

        If that call is run again, it retraces its recorded actions for free and then goes on.
        """
        past = recovery.recall(self._session.journal.log.events())
        for guess in past.goals:
            self._host.ledger.recall(guess)
        if not self._read_only:
            self._past = past
            self._session.catch_up(past.cut_actions, self._host.watch)

    def _catch_up(self) -> None:
        self._session.catch_up(watch=self._host.watch)

    def _restore_definitions(self) -> list[str]:
        """Once after a resume, rebuild what can be rebuilt without acting, and say so."""
        calls, self._past.finished_calls = self._past.finished_calls, []
        if not calls:
            return []
        self._host.may_act = False
        for source in recovery.definitions(calls):
            self._kernel.run(source)
        self._host.may_act = True
        return [recovery.RESTARTED]

    def _session_notices(self) -> list[str]:
        return [] if self._read_only else self._session.take_notices()

    def _alert(self, turn: Turn, said: str, same_turn: bool = False) -> list[str]:
        if self._read_only or self._session.stop_reason:
            turn.alerts.clear()
            return []
        if any(step.outcome == "level" for step in turn.steps):
            turn.alerts.clear()  # the player found its own way out
        elif self._host.reporter.told_news:
            turn.alerts = [alert for alert in turn.alerts if alert.kind not in ("stale", "cycle")]
        detector, obs = self._host.detector, self._session.obs
        if not same_turn and (alert := detector.observe_turn(bool(turn.steps), said, obs)):
            turn.alerts.append(alert)
        if not turn.alerts:
            return []
        # The latest evidence, as firmly as the firmest alert of the turn.
        alert = replace(turn.alerts[-1], stage=max(alert.stage for alert in turn.alerts))
        text = alert.render(self._host.ledger.ruled_out)
        self._session.record(Alerted(kind=alert.kind, stage=alert.stage, text=text))
        return [text]

    def _save(self, pictures: Sequence[bytes]) -> tuple[str, ...]:
        return tuple(self._session.journal.save_picture(picture) for picture in pictures)

    def _record(self, event: Called | Returned) -> None:
        if not self._read_only:
            self._session.record(event)


def _last_resort(turn: Turn) -> bool:
    return any(alert.stage == 3 for alert in turn.alerts)
