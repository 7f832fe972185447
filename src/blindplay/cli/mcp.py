"""`blindplay mcp`."""

from blindplay.cli import options
from blindplay.frontends.external import open_run
from blindplay.journal.run import INFO_FILE, fresh_path
from blindplay.settings.resumed import recorded_changes, resumed_settings
from blindplay.settings.run import Given, load_settings


def mcp(
    games_dir: options.GamesDirSetting = None,
    out: options.Out = None,
    max_actions: options.MaxActions = None,
    seed: options.Seed = None,
    disguise: options.Disguise = None,
    sandbox: options.Sandbox = None,
    board: options.Board = None,
    pictures: options.Pictures = None,
    config: options.Config = None,
) -> None:
    """Serve the games to an MCP client over standard input and output."""
    flags = options.settings_among(locals())
    if out and (out / INFO_FILE).exists():
        run = open_run(out)
        settings = resumed_settings(run, Given.read(config, **flags))
        if changes := recorded_changes(run, settings):
            with run.claimed():
                run.resumed(None, changes)
    else:
        settings = load_settings(config, **flags)
    from blindplay.frontends.mcp_server import serve

    serve(settings, out or fresh_path())
