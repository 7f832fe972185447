"""The session outlives a resume, a killed call and a copy of the game."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from blindplay.env.recovery import copy_game
from blindplay.env.snapshots import KEPT_CALLS
from blindplay.env.workspace import Workspace
from blindplay.games import practice
from blindplay.journal.log import GameLog
from blindplay.journal.workspace_events import Returned
from blindplay.sandbox import kernel
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.sessions import open_session

pytestmark = pytest.mark.req("RUN-6")

CRASH = "import os; os._exit(1)"

BUILD = """
import collections, concurrent.futures, dataclasses, enum, functools, random
from random import random as roll
class Colour(enum.Enum):
    RED = 8
@dataclasses.dataclass
class Piece:
    row: int
    def far(self): return self.row + offset
class King(Piece):
    def far(self): return super().far() * 2
Place = collections.namedtuple('Place', 'row col')
def counter():
    count = 0
    def add():
        nonlocal count
        count += 1
    return add, lambda: count
@functools.cache
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def fail(): return 1 / 0
offset, (add, count), plan = 1, counter(), ['up']
king, holder, place, red = King(1), {'plan': plan}, Place(1, 2), Colour.RED
board = np.zeros((4, 4), int)
row, wide = board[1], np.arange(10**5)
[step], past, old, move, grid = act('up'), history, obs, act, obs.grid
with open('rules.py', 'w') as f:
    f.write("seen = []; act('down')\\nclass Rule: pass\\ndef note(x): seen.append(x)")
import rules
from rules import note
note(1); rule = rules.Rule()
open('rules.py', 'w').write('raise ValueError')
goal('move on', when=lambda grid: len(history) > 2)
random.seed(1); np.random.seed(1); roll()
"""
CHECK = """
offset = 10; add(); plan.append('down'); row[0] = 7; note(2)
assert king.far() == 22 and isinstance(king, Piece) and dataclasses.replace(king) == King(1)
assert count() == 1 and holder['plan'] == ['up', 'down'] and board[1, 0] == 7 and fib(80)
assert place == Place(1, 2) and place.col == 2 and red is Colour.RED and wide[-1] == 99999
assert step is history[0] and past is history and grid is step.after and old.actions_used == 1
assert rules.seen == [1, 2] and isinstance(rule, rules.Rule) and len(history) == 2
assert roll() == [dice := random.Random(1), dice.random(), dice.random()][-1]
assert np.random.rand() == np.random.RandomState(1).rand() and concurrent.futures.Future
move('up'); fail()
"""


@contextmanager
def opened(folder, game="maze", **settings):
    session = open_session(folder, game)
    with session.journal, Workspace(session, WorkspaceSettings(**settings)) as workspace:
        yield workspace


def play(folder, *calls, **settings):
    with opened(folder, **settings) as workspace:
        return [workspace.run(code).text for code in calls]


@pytest.mark.parametrize("mishap", ["resume", "crash"])
@pytest.mark.slow
def test_the_whole_session_comes_back(tmp_path, mishap):
    never_ran = "1 / 0\ndef fib(n): return 0"
    if mishap == "resume":
        play(tmp_path, BUILD, never_ran)
        [text] = play(tmp_path, CHECK)
    else:
        *_, crash, text = play(tmp_path, BUILD, never_ran, f"plan.clear(); {CRASH}", CHECK)
        assert crash.endswith("as they were before this call.")
    assert "in fail\n    def fail(): return 1 / 0\nZeroDivisionError" in text, text
    assert "Goal 1, ruled out" in text and "restarted" not in text


@pytest.mark.slow
def test_what_is_lost_is_named_and_never_comes_back_stale(tmp_path):
    play(
        tmp_path,
        "big, many, fine = [1], {1}, 1; act('up')",
        "big.append(np.ones(25_000_000)); many.update(range(3_000_000)); act('up')",
        "moves = (n for n in 'ab'); log = open('log', 'w'); last = [fine]",
    )
    text, again = play(tmp_path, "print(last, {'big', 'many', 'moves', 'log'} & {*dir()})", "1")
    assert text.startswith("[1] set()") and again == "1"
    assert text.endswith(
        "lost: big (too large), many (too large), moves (this generator could not be saved), "
        "log (this TextIOWrapper could not be saved)."
    )


@pytest.mark.slow
def test_the_workspaces_own_results_and_what_needs_a_later_name_come_back(tmp_path):
    code = """
seen = None
class Node:
    def __hash__(self): return key(self)
seen = {1: Node()}
def key(node): return 1
seen = set(seen.values())
import scipy.ndimage, PIL.Image
played = act('up', 'down')
made = [played, objects(), tiles(), diff(), world_map(), check(lambda grid, action: grid), goal]
made += [search(0, lambda s, a: s + 1, lambda s: s == 2).plan, PIL.Image.new('L', (2, 2)).size]
"""
    show = "print(made, len(seen), scipy.ndimage.label(np.eye(2))[1], PIL.Image.NEAREST, tiles())"
    assert play(tmp_path, code, show)[1:] == play(tmp_path, show)


def test_a_variable_is_saved_again_once_it_is_small(tmp_path):
    play(tmp_path, "many = {'ids': list(range(3_000_000))}", "many['ids'] = None")
    assert play(tmp_path, "many") == ["{'ids': None}"]


@pytest.mark.parametrize("trouble", ["1 / 0", "os._exit(1)", "sum(range(10**15))", "act('up')"])
@pytest.mark.slow
def test_a_variable_that_fails_to_load_takes_no_other_with_it(tmp_path, monkeypatch, trouble):
    code = f"import os\nclass Odd:\n    def __setstate__(self, state): {trouble}\n"
    play(tmp_path, code + "first = [1]; odd = Odd(); odd.x = 1; last = first")
    if "sum" in trouble:
        monkeypatch.setattr(kernel, "LOAD_SECONDS", 2)
    [text] = play(tmp_path, "print(last is first, len(history))", call_seconds=2)
    assert text.startswith("True 0") and "odd (it failed to load)" in text


@pytest.mark.slow
def test_a_variable_that_hangs_when_saved_is_left_out(tmp_path):
    code = "class Odd:\n    def __reduce__(self):\n        while True: pass\nodd = Odd(); x = 1; x"
    assert play(tmp_path, code, "type(odd).__name__") == ["1", "'Odd'"]
    [text] = play(tmp_path, "x")
    assert text.startswith("1") and text.endswith("lost: odd (too slow to save).")


@pytest.mark.parametrize("trouble", ["os._exit(1)", "sum(range(10**15))"])
@pytest.mark.slow
def test_a_save_that_kills_python_keeps_the_calls_result(tmp_path, monkeypatch, trouble):
    with opened(tmp_path) as workspace:
        workspace.run(f"import os; x = 1\nclass Odd:\n    def __reduce__(self): {trouble}")
        with monkeypatch.context() as patch:
            patch.setattr(kernel, "SAVE_SECONDS", 1)
            text = workspace.run("odd = Odd(); x = 2; act('up'); print('done')").text
        assert text.startswith("done\nThe call ended, but saving") and "Played up" in text
        assert workspace.run("x, len(history)").text == "(1, 1)"


@pytest.mark.parametrize("fault", ["never taken", "damaged"])
@pytest.mark.slow
def test_without_a_snapshot_the_player_is_told_that_all_is_lost(tmp_path, fault):
    play(tmp_path, "def f(): pass")
    path = GameLog(tmp_path).path
    events = [json.loads(line) for line in path.read_text().splitlines()]
    if fault == "damaged":
        (tmp_path / "snapshots" / events[-1]["snapshot"][0]).write_bytes(b"junk")
    else:
        events[-1]["snapshot"] = None
        path.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    [text] = play(tmp_path, "'f' in dir()")
    assert text.startswith("False") and "variables, functions and imports are lost" in text


@pytest.mark.slow
def test_a_forged_snapshot_is_never_unpickled_outside_and_is_limited(tmp_path):
    evil = f"b'cos\\nmkdir\\n(V{tmp_path}/escaped\\ntR.'"
    forge = "goal._game._call.__self__.save = lambda: [{}]".format
    assert "saving" in play(tmp_path / "game", forge("bytes(2**25)"), forge(evil))[0]
    assert "are lost" in play(tmp_path / "game", "1")[0]
    assert not (tmp_path / "escaped").exists()


def test_old_snapshots_are_dropped_and_a_large_variable_is_stored_once(tmp_path):
    play(tmp_path, "wide = np.arange(10**5)", *(f"n = {n}" for n in range(20)))
    assert len(list((tmp_path / "snapshots").iterdir())) == KEPT_CALLS + 1
    assert play(tmp_path, "n + wide[1]") == ["np.int64(20)"]


def script(game):
    """Turns that dawdle, raise alerts and use every kind of state on their way to a win."""
    turns = [
        lambda w: w.opening(),
        lambda w: w.run("import random; random.seed(0); log = []\ndef fail(): 1 / 0"),
    ]
    dawdle = "log.append(random.random()); open('notes.md', 'a').write(f'{len(log)} '); tiles()"
    for level, plan in enumerate(practice.find(game).solution(0)):
        first, *rest = map(str, plan)
        turns += [
            lambda w, code=f"goal.rule_out(goal('guess {level}')); {dawdle}": w.run(code),
            lambda w: w.idle("This level is impossible."),
            lambda w: w.run("print(log, goal, open('notes.md').read()); fail()"),
            lambda w: w.run("1", same_turn=True),
            lambda w, first=first: w.run(f"act({first!r}, stop_on='new')"),
            lambda w: w.memory(),
            lambda w: w.look(),
            *[lambda w: w.idle("")] * 4,
            lambda w, rest=rest: w.run(f"act({rest}); {dawdle}"),
        ]
    return turns


@pytest.mark.parametrize("game", ["maze-mini", "lights-mini"])
@pytest.mark.slow
def test_a_copy_at_any_level_goes_on_as_the_unbroken_game_did(tmp_path, game):
    turns, whole = script(game), GameLog(tmp_path / "whole")
    told, starts = [], {}
    with opened(whole.folder, game) as workspace:
        for turn in turns:
            told.append(turn(workspace))
            events = list(whole.events())
            if getattr(events[-1], "files", None):
                starts[len(told)] = events
    assert len(starts) >= 2 and sum("stuck" in str(each) for each in told) >= 6
    for start, events in starts.items():
        copy = GameLog(tmp_path / str(start))
        copy_game(whole, events, copy)
        with opened(copy.folder, game) as workspace:
            assert [turn(workspace) for turn in turns[start:]] == told[start:]
        shown = [name for event in events for name in getattr(event, "pictures", ())]
        assert shown and all((copy.pictures / name).is_file() for name in shown)


@pytest.mark.slow
def test_a_resume_after_any_turn_goes_on_as_the_unbroken_game_did(tmp_path):
    turns = script("maze-mini")[:12]
    with opened(tmp_path / "whole", "maze-mini") as workspace:
        told = [turn(workspace) for turn in turns]
    for turn, expected in zip(turns, told, strict=True):
        with opened(tmp_path / "broken", "maze-mini") as workspace:
            assert turn(workspace) == expected


def test_a_copy_from_where_no_files_were_kept_says_so_and_leaks_no_later_ones(tmp_path):
    whole, copy = GameLog(tmp_path / "whole"), GameLog(tmp_path / "copy")
    play(whole.folder, "x = 1", "open('notes.md', 'w').write('later')")
    events = list(whole.events())
    first = next(n for n, event in enumerate(events) if isinstance(event, Returned))
    copy_game(whole, events[: first + 1], copy)
    [text] = play(copy.folder, "import os; x, os.listdir()")
    assert text == "(1, [])\n\nYour files could not be restored."


def test_a_game_stored_in_format_1_can_be_copied_and_played_on(tmp_path):
    old = GameLog(Path(__file__).parents[1] / "journal/formats/1/games/001-maze-mini")
    events = list(old.events())
    won = next(n for n, e in enumerate(events) if "Level 1 won" in getattr(e, "report", ""))
    copy_game(old, events, GameLog(tmp_path / "whole"))
    assert (tmp_path / "whole/files/notes.md").read_text() == "One cell moves."
    copy_game(old, events[: won + 1], GameLog(tmp_path / "copy"))
    [text] = play(tmp_path / "copy", "obs.level", game="maze-mini")
    assert text.startswith("2") and "are lost" in text and "files could not be restored" in text
