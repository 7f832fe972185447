"""The Landlock back end: the view as a ruleset, which the guest then applies to itself."""

import os
from collections.abc import Iterator
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from blindplay.sandbox.filesystem import DEVICES, FilesystemPolicy

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = (
    AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)


def ruleset(policy: FilesystemPolicy) -> int:
    """A descriptor for the caller to close. Files only: seccomp guards the rest on every ABI."""
    try:
        known = get_supported_fs(landlock.get_abi_version())
        rules = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=known))
    except landlock.LandlockError as error:
        raise OSError(str(error)) from error
    for path, access in _grants(policy):
        descriptor = os.open(path, os.O_PATH)
        try:
            landlock.add_rule(rules, landlock.PathBeneathAttr(access & known, descriptor))
        finally:
            os.close(descriptor)
    return rules


def _grants(policy: FilesystemPolicy) -> Iterator[tuple[Path, AccessFs]]:
    above_hidden = {parent for path in policy.hidden if path.exists() for parent in path.parents}
    pending = list(policy.readable)
    while pending:
        path = pending.pop()
        if path in above_hidden:
            # Landlock cannot take back part of a grant, so grant the neighbours one by one.
            pending += [
                child
                for child in path.iterdir()
                if child not in policy.hidden and not child.is_symlink()
            ]
        else:
            yield path, _READ if path.is_dir() else AccessFs.READ_FILE
    for path in policy.writable:
        yield path, _READ | _WRITE
    for path in DEVICES:
        yield path, AccessFs.READ_FILE | AccessFs.WRITE_FILE
