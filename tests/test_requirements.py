"""Every requirement has a test, and every marker a requirement."""

import ast
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def written():
    text = (ROOT / "docs/requirements.md").read_text()
    return re.findall(r"^\| ([A-Z]+-\d+) \| \S.* \| \S.* \|$", text, re.MULTILINE)


def marked():
    """Read from the source, so that deselected and skipped tests count."""
    return {
        argument.value
        for path in ROOT.glob("tests/**/test_*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("mark.req")
        for argument in node.args
    }


def test_ids_are_unique():
    assert [name for name, count in Counter(written()).items() if count > 1] == []


def test_every_requirement_has_a_test():
    assert sorted(set(written()) - marked()) == []


def test_every_marker_has_a_requirement():
    assert sorted(marked() - set(written())) == []
