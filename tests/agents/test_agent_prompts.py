"""Run with UPDATE_SNAPSHOTS=1 after changing a prompt, and read the difference."""

import os
from pathlib import Path

import pytest

from blindplay.env.harness import standing_text
from blindplay.journal.run import Harness
from blindplay.prompts import DEFAULTS, Prompts
from blindplay.prompts.samples import SAMPLES
from blindplay.settings.run import Settings

SNAPSHOT = Path(__file__).with_name("agent_prompts.txt")


@pytest.mark.req("WORK-9")
def test_every_prompt_reads_as_its_snapshot():
    standing = "\n\n".join(standing_text(Settings(), Harness()))
    names = sorted({name.removesuffix(".txt") for name in DEFAULTS} - {"brief", "tool"})
    others = (
        f"===== {name}\n{Prompts()(name, **case)}\n" for name in names for case in SAMPLES[name]
    )
    text = "\n".join([f"===== brief and tool\n{standing}\n", *others])
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(text)
    assert len(standing) <= 5000 and text == SNAPSHOT.read_text()
