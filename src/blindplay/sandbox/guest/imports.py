"""Imports from folders that cannot be listed.

Landlock can open numpy to the guest without its neighbours only by leaving site-packages itself
closed. Python's own finder lists a folder before it looks in it, and so would find nothing.
"""

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class UnlistedFolder:
    def __init__(self, folder: str) -> None:
        try:
            os.scandir(folder).close()
        except PermissionError:
            self._folder = Path(folder)
        except OSError as error:
            raise ImportError("not a folder") from error
        else:
            raise ImportError("Python's own finder can list it")

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        name = fullname.rpartition(".")[2]
        for source in (self._folder / name / "__init__.py", self._folder / f"{name}.py"):
            try:
                source.open("rb").close()
            except OSError:
                continue
            return spec_from_file_location(fullname, source)
        return None


def find_in_unlisted_folders() -> None:
    sys.path_hooks.insert(0, UnlistedFolder)
    sys.path_importer_cache.clear()
