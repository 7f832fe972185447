"""Run with UPDATE_SNAPSHOTS=1 after changing a prompt, and read the difference."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from blindplay.agents import prompts
from blindplay.core.palette import LETTERS, PALETTE
from blindplay.journal.model_events import Replied

SNAPSHOT = Path(__file__).with_name("agent_prompts.txt")
BOARD = "<the board>"
OBS = SimpleNamespace(level=2, levels=5, actions=("up", "click", "reset"))
STEPS = [
    SimpleNamespace(action="up", effect="timer", outcome=None),
    SimpleNamespace(action="click(3, 4)", effect="board", outcome="level"),
]
CASES = {
    "advice": [{"advice": "<the advice>"}],
    "advise_now": [{}],
    "adviser": [{"turns": 4, "board": BOARD}],
    "carry_on": [{"summary": each, "memory": "<memory>", "board": BOARD} for each in ("<it>", "")],
    "no_call": [
        {"reply": Replied(), "fenced": False, "alert": ""},
        {"reply": Replied(cut_off=True), "fenced": False, "alert": ""},
        {"reply": Replied(text="Done."), "fenced": False, "alert": "<an alert>"},
        {"reply": Replied(text="Done."), "fenced": True, "alert": ""},
    ],
    "not_run": [
        {"why": why, "meant": None, "fenced": False}
        for why in (
            "cut off",
            "unknown tool",
            "bad arguments",
            "too many",
            "after a failure",
            "overtaken",
        )
    ]
    + [{"why": "unknown tool", "meant": "text()", "fenced": True}],
    "fenced": [{"brief": "<the brief>", "tool": "<the tool>"}],
    "summarise": [{}],
    "transductive_brief": [{"colours": list(zip(LETTERS, PALETTE, strict=True))}],
    "transductive_turn": [
        {"obs": OBS, "recent": [], "before": None, "board": BOARD, "refusal": None}
        | {"unseen": False, "notices": []},
        {"obs": OBS, "recent": STEPS, "before": BOARD, "board": BOARD, "refusal": "<why>"}
        | {"unseen": True, "notices": ["<a notice>"]},
    ],
}


@pytest.mark.req("AGT-9")
def test_every_prompt_reads_as_its_snapshot():
    names = sorted(path.stem for path in Path(prompts.__file__).parent.glob("*.txt"))
    text = "\n".join(
        f"===== {name}\n{prompts.prompt(name, **case)}\n" for name in names for case in CASES[name]
    )
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(text)
    assert text == SNAPSHOT.read_text()
