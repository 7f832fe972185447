"""`blindplay mcp`."""

from blindplay.cli import options
from blindplay.journal.run import fresh_path
from blindplay.runner.settings import load_settings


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
    settings = load_settings(config, **options.settings_among(locals()))
    from blindplay.frontends.mcp_server import serve

    serve(settings, out or fresh_path())
