"""What the agents say to a model. Each prompt is a Jinja text file in this folder."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader(__name__, ""),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


_TEMPLATES.filters["json"] = json.dumps  # Jinja's own `tojson` escapes quotes for HTML


def prompt(name: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.txt").render(values).strip()
