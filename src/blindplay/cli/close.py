"""`blindplay close`."""

from blindplay.cli import options
from blindplay.cli.results import as_json, say_results
from blindplay.cli.terminal import say_json
from blindplay.env.external import end_games, open_external
from blindplay.frontends import shell_client
from blindplay.journal.summary import summarise_run


def close(run: options.RunFolder, json: options.Json = False) -> None:
    """End a game that was opened from a shell, and print its score."""
    stored = open_external(run)
    if shell_client.send_if_running(run, {"op": "close"}) is None:
        end_games(stored)
    summaries = summarise_run(stored)
    if json:
        say_json(as_json(summaries))
    else:
        say_results(summaries)
