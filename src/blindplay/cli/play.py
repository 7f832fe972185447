"""`blindplay play` and `blindplay resume`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from typer import Argument, Exit, Option

from blindplay.cli import options
from blindplay.cli.results import as_json, live_progress, say_results, say_scorecard, scorecard_json
from blindplay.cli.terminal import say, say_json, tell
from blindplay.core.errors import RunError, UserError
from blindplay.journal.run import Run, check_unused, fresh_path
from blindplay.journal.summary import Summary, summarise_run
from blindplay.runner import play as runner
from blindplay.runner.agents import check_agent
from blindplay.runner.game import FAILURES, RESUMABLE
from blindplay.runner.online.record import CardRecord
from blindplay.runner.settings import load_arms, stored_settings

_ATTACH_A_MODEL = (
    "No model played. To attach one, add --model NAME --base-url http://localhost:8000/v1, "
    "or --model openai:NAME or anthropic:NAME."
)


@dataclass(frozen=True)
class _Result:
    games: list[Summary]
    card: CardRecord | None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(summarise_run(run), CardRecord.load(run.path))

    def as_json(self) -> dict[str, Any]:
        official = {"scorecard": scorecard_json(self.card)} if self.card else {}
        return as_json(self.games) | official


def play(
    games: Annotated[list[str] | None, Argument(help="Default: every game.")] = None,
    games_dir: options.GamesDirSetting = None,
    agent: options.Agent = None,
    model: options.ModelName = None,
    base_url: options.BaseUrls = None,
    max_actions: options.MaxActions = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="For each game.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="For each game.")] = None,
    max_seconds: Annotated[float | None, Option(metavar="S", help="For each game.")] = None,
    run_seconds: options.RunSeconds = None,
    run_tokens: options.RunTokens = None,
    run_cost: options.RunCost = None,
    seed: options.Seed = None,
    passes: Annotated[int | None, Option(metavar="N", help="Plays of each game.")] = None,
    disguise: options.Disguise = None,
    sandbox: options.Sandbox = None,
    board: options.Board = None,
    pictures: options.Pictures = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Games open at once.")] = None,
    max_requests: Annotated[int | None, Option(metavar="N", help="In flight a server.")] = None,
    cluster: options.Cluster = None,
    fallback: options.Fallback = None,
    online: options.Online = None,
    competition: options.Competition = None,
    api_url: options.ApiUrl = None,
    tags: options.Tags = None,
    config: options.Config = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Play games: those of --games-dir, or else the practice games."""
    arms = load_arms(config, **options.settings_among(locals()))
    if (api_url or tags) and not any(settings.remote for settings in arms.values()):
        raise UserError("--api-url and --tags are for the official API: add --online")
    out = out or fresh_path()
    check_unused(out)
    for settings in arms.values():
        check_agent(settings)
    results = {}
    for arm, settings in arms.items():
        with live_progress() as progress:
            run = runner.start(settings, out / arm, progress, tell)
        results[arm] = result = _Result.of(run)
        _report(run, result, json, heading=arm)
        if not settings.name and not settings.agent:
            tell(_ATTACH_A_MODEL)
        if any(game.stop_reason == "interrupted" for game in result.games):
            break
    if json:
        by_arm = {arm: result.as_json() for arm, result in results.items()}
        say_json(by_arm.get("") or {"arms": by_arm})
    _exit(list(results.values()))


def resume(
    run: options.RunFolder,
    games_dir: options.GamesDirSetting = None,
    base_url: options.BaseUrls = None,
    run_seconds: options.RunSeconds = None,
    run_tokens: options.RunTokens = None,
    run_cost: options.RunCost = None,
    cluster: options.Cluster = None,
    api_url: options.ApiUrl = None,
    close: Annotated[bool, Option("--close", help="Only close an online run's scorecard.")] = False,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Play on a run that was killed, interrupted, or stopped by a fault or a whole-run budget."""
    flags = options.settings_among(locals())
    stored = Run.open(run)
    settings = stored_settings(stored.info.settings, config, **flags)
    if close:
        runner.close_scorecard(stored, settings)
    else:
        with live_progress() as progress:
            runner.resume(stored, settings, progress, tell)
    result = _Result.of(stored)
    _report(stored, result, json)
    if json:
        say_json(result.as_json())
    _exit([replace(result, games=[]) if close else result])


def _report(run: Run, result: _Result, json: bool, heading: str = "") -> None:
    if not json:
        if heading:
            say(f"\n{heading}")
        say_results(result.games)
        if result.card:
            say_scorecard(result.card)
    if run.info.sandbox == "none":
        tell("This run had no sandbox, and is labelled so.")
    tell(f"Watch it with: blindplay view {run.path}")
    if result.card:
        if not result.card.closed:
            tell(
                "The scorecard is open until it has been idle for 15 minutes. "
                f"Play on with: blindplay resume {run.path}, or add --close to close it."
            )
    elif any(game.stop_reason in RESUMABLE for game in result.games):
        tell(f"Play on with: blindplay resume {run.path}")


def _exit(results: list[_Result]) -> None:
    summaries = [game for result in results for game in result.games]
    for card in (result.card for result in results):
        if card and card.problem:
            raise RunError(f"scorecard {card.card_id}: {card.problem}. The local result is kept")
    failed = [game for game in summaries if game.stop_reason in FAILURES]
    if failed:
        tell(f"blindplay: {failed[0].game_id} failed: {failed[0].detail}")
    if failed or any(game.stop_reason in ("interrupted", "unfinished") for game in summaries):
        raise Exit(1)
