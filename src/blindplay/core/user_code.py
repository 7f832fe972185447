"""Finding a user's class by its name."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from blindplay.core.errors import UserError, describe_error

_given: dict[str, type] = {}  # classes that no import would find, such as a function's own


def name_of(given: object, setting: str) -> str:
    """The name under which a class is recorded, and by which this process finds it again."""
    if not isinstance(given, type):
        raise UserError(f"{setting}: give a class or its name, not a {type(given).__name__}")
    name = f"{given.__module__}:{given.__qualname__}"
    _given.pop(name, None)
    if getattr(sys.modules.get(given.__module__), given.__qualname__, None) is not given:
        _given[name] = given
    return name


def load_class(name: str, kind: str, method: str) -> Any:
    """`name` is `package.module:Class` or `file.py:Class`, and the class must have `method`."""
    module, colon, attribute = name.rpartition(":")
    if not colon:
        raise UserError(f"write the {kind} {name!r} as package.module:Class or file.py:Class")
    try:
        found = _given.get(name) or getattr(_import(module), attribute)
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load the {kind} {name}: {describe_error(error)}") from None
    if not callable(getattr(found, method, None)):
        raise UserError(f"{name} is not an {kind}: it has no {method} method")
    return found


def _import(name: str) -> ModuleType:
    if not name.endswith(".py"):
        if "" not in sys.path:
            sys.path.append("")  # the working directory, which scripts do not search
        return importlib.import_module(name)
    path = Path(name).expanduser().absolute()
    key = f"{path.stem}_{abs(hash(path.read_bytes())):x}"  # a notebook's user edits and runs again
    if key not in sys.modules:
        spec = importlib.util.spec_from_file_location(key, path)
        assert spec and spec.loader
        sys.modules[key] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]
