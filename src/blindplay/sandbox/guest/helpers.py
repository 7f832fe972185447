"""Defines the functions of the user's helper files, each file as a module of its own."""

import linecache
import sys
import traceback
from collections.abc import Mapping
from types import ModuleType

from blindplay.sandbox.guest.proxy import publish


def define_helpers(helpers: Mapping[str, str]) -> None:
    """Their public functions and classes become built-ins, as the workspace's own are."""
    for file, source in helpers.items():
        module = ModuleType(f"helper_{file.partition('.')[0]}")
        sys.modules[module.__name__] = module  # so that snapshots refer to it, and do not copy it
        name = f"<helper {file}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        try:
            exec(compile(source, name, "exec"), vars(module))
        except BaseException as error:
            lines = [
                f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == name
            ]
            sys.exit(
                f"the helper {file} failed at line {lines[-1]}: {type(error).__name__}: {error}"
            )
        own = {
            k: v for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        }
        publish(**{key: value for key, value in own.items() if not key.startswith("_")})
