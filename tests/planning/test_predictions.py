import numpy as np
import pytest

from blindplay.core.actions import Action
from blindplay.core.palette import DIGITS
from blindplay.core.steps import Step
from blindplay.planning.check import check
from blindplay.planning.expect import expectation
from blindplay.planning.state_model import StateModel

BLUE = 9
NOTHING = np.zeros((64, 64), bool)


def board(col):
    grid = np.zeros((64, 64), np.int8)
    grid[5, col] = BLUE
    grid.flags.writeable = False
    return grid


def played(*moves):
    """Steps from (action, column before, column after[, outcome])."""
    steps, level = [], 1
    for action, start, end, *ending in moves:
        outcome = ending[0] if ending else None
        effect = "none" if start == end else "board"
        boards = board(start), board(end), board(end)[None]
        steps.append(Step(len(steps), level, Action(action), *boards, effect, outcome))
        level += outcome == "level"
    return steps


def slide(grid, action):
    return np.roll(grid, 1, axis=1) if action == "right" else None


def hop(grid, action, memory):
    """Each move goes one further than the last."""
    memory["moves"] = memory.get("moves", 0) + 1
    return np.roll(grid, memory["moves"], axis=1)


def verdicts(expect, steps, **options):
    judge = expectation(expect, len(steps), **options)
    return [judge(place, step, NOTHING) for place, step in enumerate(steps)]


@pytest.mark.req("PLN-9")
def test_the_first_mismatch_is_shown():
    moves = ("right", 0, 1, "level"), ("up", 0, 0), ("right", 0, 0), ("right", 0, 2)
    result = check(slide, played(*moves))
    assert not result and result.first.step.index == 2
    assert repr(result).splitlines() == [
        "1 right, 2 wrong, 1 unknown.",
        "First mismatch: history[2] (level 2, right): (5, 0) predicted W, saw B; "
        "(5, 1) predicted B, saw W (the board did not change)",
        "Also wrong at steps 3.",
    ]


@pytest.mark.req("PLN-9")
def test_a_large_mismatch_is_brief():
    history = played(("right", 0, 1))
    assert len(repr(check(lambda grid, action: grid + 1, history))) < 300
    guess = {(row, col): 8 for row in (4, 5) for col in (0, 1, 2)}
    words = check(lambda grid, action: guess, history, symbols=DIGITS).first.words
    assert words == "6 cells differ in rows 4-5, cols 0-2: predicted 888/888, saw 000/090"


@pytest.mark.req("PLN-9")
def test_what_is_not_predicted_is_not_judged():
    history = played(("right", 0, 1), ("right", 1, 7, "death"), ("reset", 7, 0))
    result = check(slide, history)
    assert result and (result.right, result.unknown, result.ended) == (1, 0, [history[1]])
    assert check(lambda grid, action: "death", history).first.step is history[0]
    assert check(lambda grid, action: grid, history[:1], ignore=board(0) + board(1) > 0)
    assert check(lambda grid, action: np.where(grid, 0, -1), history[:1])
    blank = check(lambda grid, action: np.full((64, 64), -1), history)
    assert not blank and "untested" in repr(blank)


@pytest.mark.req("PLN-9")
def test_a_faulty_model_is_reported():
    def scribble(grid, action):
        grid[5, :2] = 0, BLUE
        return grid

    history = played(("right", 0, 1))
    assert check(scribble, history) and history[0].before[5, 0] == BLUE
    assert "raised IndexError" in repr(check(lambda grid, action: grid[99], history))
    assert "not shape (3, 64)" in repr(check(lambda grid, action: grid[:3], history))
    assert "64x64 grid" in repr(check(lambda grid, action: (grid, True), history))


def test_check_names_the_mend():
    with pytest.raises(TypeError, match=r"model\(grid, action\)"):
        check(lambda step: True, [])
    with pytest.raises(TypeError, match="replays steps"):
        check(slide, board(0))


@pytest.mark.req("PLN-9")
def test_memory_starts_afresh_with_each_attempt():
    hops = ("right", 0, 1), ("right", 1, 3)
    history = played(*hops, ("reset", 3, 0), *hops, ("right", 3, 6, "level"), *hops)
    assert check(hop, history).right == 7
    assert verdicts(hop, history[-1:], history=history[:-1]) == [None]
    assert verdicts(hop, history[-1:]) != [None]


@pytest.mark.req("WORK-3")
@pytest.mark.parametrize(
    "expect",
    [
        lambda step: step.effect == "board",
        lambda step, row=5: step.after[row, step.index + 1] == BLUE,
        slide,
        board(2),
        board(2).tolist(),
        np.where(board(2), BLUE, -1),
        {(5, 2): "B"},
        [None, board(2)],
        [{(5, 1): BLUE}, lambda step: step.after == board(2)],
        np.stack([board(1), board(2)]),
    ],
)
def test_each_kind_of_expectation(expect):
    assert verdicts(expect, played(("right", 0, 1), ("right", 1, 2))) == [None, None]
    first, second = verdicts(expect, played(("right", 0, 1), ("right", 1, 1)))
    assert first is None and "predic" in second


@pytest.mark.req("WORK-3")
def test_a_predicate_that_raises_stops_the_batch():
    (words,) = verdicts(lambda grid: grid[5, 1] == BLUE, played(("right", 0, 1)))
    assert "TypeError" in words and ".after" in words


@pytest.mark.req("WORK-2")
@pytest.mark.parametrize(
    ("expect", "mend"),
    [
        ([board(1)] * 3, "3 entries for 2 actions"),
        (board(1)[:8], "64x64"),
        (True, "not True"),
        ("moved", "not 'moved'"),
        (board(1) * 2, "0 to 15"),
        ({(64, 0): 1}, "on the board"),
        ({(0, 0): "blue"}, "one of WS"),
        (lambda: True, r"f\(step\)"),
    ],
)
def test_misuse_is_refused_at_once(expect, mend):
    with pytest.raises((TypeError, ValueError), match=mend):
        expectation(expect, 2)


def column(grid):
    return int(grid[5].argmax())


def walk(col, action):
    return col + 1 if action == "right" else None


@pytest.mark.req("PLN-9")
def test_a_parser_and_a_step_function_are_checked():
    moves = ("right", 0, 1), ("up", 1, 1), ("up", 1, 9, "death"), ("reset", 9, 0), ("right", 0, 0)
    assert repr(check(StateModel(column, walk), played(*moves, ("left", 3, 2)))).splitlines() == [
        "3 right, 2 wrong, 0 unknown.",
        "First mismatch: history[4] (level 1, right): from 0: state predicted 1, saw 0 "
        "(the state did not change)",
        "Also wrong at steps 5.",
    ]
    assert "the parser raised IndexError" in repr(
        check(StateModel(lambda grid: grid[99], walk), played(*moves))
    )


@pytest.mark.req("PLN-9")
def test_a_goal_is_checked_against_the_levels_end():
    history = played(("right", 0, 1), ("right", 1, 9, "level"))
    assert check(StateModel(column, walk, lambda col: col == 2), history).right == 2
    early, late = check(StateModel(column, walk, lambda col: col == 1), history).mismatches
    assert early.words == "goal is true for 1, but the level went on"
    assert late.words == "the level was won, but goal is false for 2"


@pytest.mark.req("PLN-9")
@pytest.mark.parametrize(
    ("form", "words"),
    [
        (lambda col: ((5, np.int64(col)), 7), "state[0] predicted (5, 0), saw (5, 1)"),
        (lambda col: {"at": {col, 9}}, "state['at']: only predicted [0], only seen [1]"),
        (lambda col: 1 << 90 + col | 4, "state: bits only predicted [90], only seen [91]"),
        (lambda col: np.array([3, col]), "state[1] predicted 0, saw 1"),
    ],
)
def test_a_mismatch_names_the_part_of_the_state(form, words):
    model = StateModel(lambda grid: form(column(grid)), lambda state, action: state)
    assert check(model, played(("right", 0, 1))).first.words.endswith(words)


@pytest.mark.req("PLN-9", "PLN-15")
def test_a_parser_may_carry_on_what_the_board_hides():
    def parse(grid, guess):
        return column(grid), guess[1] if guess else 1

    def step(state, action):
        return state[0] + state[1], state[1] + 1

    hops = ("right", 0, 1), ("right", 1, 3)
    history = played(*hops, ("reset", 3, 0), *hops)
    assert check(StateModel(parse, step), history).right == 4
    assert StateModel(parse, step).present(history, board(3)) == (3, 3)
    assert verdicts((parse, step), history[-1:], history=history[:-1]) == [None]
    assert verdicts((column, walk), history[:2]) == [None, "from 1: state predicted 2, saw 3"]
