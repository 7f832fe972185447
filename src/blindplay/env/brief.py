"""The standing text that every player is given."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from blindplay.core.palette import PALETTE
from blindplay.settings.workspace import WorkspaceSettings

_TEMPLATES = Environment(
    loader=PackageLoader("blindplay.env", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)


def brief(settings: WorkspaceSettings) -> str:
    return _render("brief.txt", settings)


def tool_description(settings: WorkspaceSettings) -> str:
    return _render("tool.txt", settings)


def _render(name: str, settings: WorkspaceSettings) -> str:
    colours = ", ".join(
        f"{value}={symbol} {colour.name}" if str(value) != symbol else f"{value} {colour.name}"
        for value, (symbol, colour) in enumerate(zip(settings.symbols, PALETTE, strict=True))
    )
    return _TEMPLATES.get_template(name).render(settings=settings, colours=colours).strip()
