"""The `.env` file of the working directory."""

import os
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.core.redaction import remember_secrets

_MAX_BYTES = 2**20
_PREFIXES = ("BLINDPLAY_", "ARC_")
_NAMES = (
    *("ENVIRONMENTS_DIR", "KAGGLE_USERNAME"),
    *("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENROUTER_API_KEY"),
)


def load_env_file() -> None:
    """Set those of our variables that the file has and the environment lacks."""
    path = Path(".env").absolute()
    if not path.is_file():
        return
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over 1 MB, so it is not a file of variables")
    from dotenv import dotenv_values

    not_utf8 = UserError(f"{path} is not UTF-8 text; save it as UTF-8")
    try:
        values = dotenv_values(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise not_utf8 from None
    if any("\0" in f"{name}{value}" for name, value in values.items()):
        raise not_utf8
    remember_secrets(values)
    for name, value in values.items():
        if value and (name in _NAMES or name.startswith(_PREFIXES)):
            os.environ.setdefault(name, value)
