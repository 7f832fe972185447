"""`blindplay play` and `blindplay resume`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from typer import Argument, Exit, Option

from blindplay.cli import options
from blindplay.cli.next_steps import tell_next_steps
from blindplay.cli.results import as_json, live_progress, say_results, say_scorecard, scorecard_json
from blindplay.cli.terminal import say, say_json, tell
from blindplay.core.errors import RunError, UserError
from blindplay.core.stop_reasons import FAILURES
from blindplay.journal.run import Run, check_unused, fresh_path, open_experiment
from blindplay.journal.summary import Summary, summarise_run
from blindplay.online.record import CardRecord
from blindplay.runner import play as runner
from blindplay.settings.resumed import resumed_settings
from blindplay.settings.run import Given, Settings, load_arms

_BROKEN_OFF = ("interrupted", "unfinished")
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
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    run_seconds: options.RunSeconds = None,
    run_tokens: options.RunTokens = None,
    run_cost: options.RunCost = None,
    seed: options.Seed = None,
    passes: Annotated[int | None, Option(metavar="N", help="Plays of each game.")] = None,
    disguise: options.Disguise = None,
    sandbox: options.Sandbox = None,
    board: options.Board = None,
    pictures: options.Pictures = None,
    prompts_dir: options.PromptsDir = None,
    helpers: options.Helpers = None,
    observers: options.Observers = None,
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
    if (api_url or tags) and not any(arm.settings.remote for arm in arms):
        raise UserError("--api-url and --tags are for the official API: add --online")
    out = out or fresh_path()
    check_unused(out)
    runs = runner.start_arms(arms, out, live_progress, tell)
    results = _report(runs, [arm.settings for arm in arms], json, by_arm=arms[0].info is not None)
    if any(not arm.settings.name and not arm.settings.agent for arm in arms):
        tell(_ATTACH_A_MODEL)
    _exit(results)


def resume(
    run: options.RunFolder,
    games_dir: options.GamesDirSetting = None,
    base_url: options.BaseUrls = None,
    max_actions: Annotated[int | None, Option(metavar="N", help="For each game.")] = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    max_seconds: options.MaxSeconds = None,
    sandbox: options.Sandbox = None,
    run_seconds: options.RunSeconds = None,
    run_tokens: options.RunTokens = None,
    run_cost: options.RunCost = None,
    cluster: options.Cluster = None,
    api_url: options.ApiUrl = None,
    close: Annotated[bool, Option("--close", help="Only close an online run's scorecard.")] = False,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Play on a run, or an experiment's arms, after a kill or a fault, or with a larger budget."""
    given = Given.read(config, **options.settings_among(locals()))
    runs = open_experiment(run)
    alone = runs[0].path == run
    arms = [(each, resumed_settings(each, given, alone=alone)) for each in runs]
    if close:
        for arm in arms:
            runner.close_scorecard(*arm)
    played = runs if close else runner.resume_arms(arms, live_progress, tell)
    results = _report(played, [settings for _, settings in arms], json, by_arm=not alone)
    _exit([replace(result, games=[]) for result in results] if close else results)


def _report(
    runs: Iterable[Run], settings: Sequence[Settings], json: bool, by_arm: bool
) -> list[_Result]:
    """Print each run as it ends. After a Ctrl-C, no further one is asked for."""
    results = {}
    for place, run in enumerate(runs):
        results[run.path.name] = result = _Result.of(run)
        if not json:
            if by_arm:
                say(f"\n{run.path.name}")
            say_results(result.games)
            if result.card:
                say_scorecard(result.card)
        tell_next_steps(run, settings[place], result.games, result.card)
        if any(game.stop_reason in _BROKEN_OFF for game in result.games):
            break
    if json:
        arms = {name: result.as_json() for name, result in results.items()}
        complete = len(arms) == len(settings) and all(arm["complete"] for arm in arms.values())
        say_json({"complete": complete, "arms": arms} if by_arm else arms.popitem()[1])
    return list(results.values())


def _exit(results: list[_Result]) -> None:
    summaries = [game for result in results for game in result.games]
    for card in (result.card for result in results):
        if card and card.problem:
            raise RunError(f"scorecard {card.card_id}: {card.problem}. The local result is kept")
    failed = [game for game in summaries if game.stop_reason in FAILURES]
    if failed:
        tell(f"blindplay: {failed[0].game_id} failed: {failed[0].detail}")
    if failed or any(game.stop_reason in _BROKEN_OFF for game in summaries):
        raise Exit(1)
