"""The printed map, `tiles`, `click_tile` and the player's own view, as a player meets them."""

import pytest

from blindplay.env.workspace import Workspace
from blindplay.games import practice
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.sessions import open_session
from tests.support.toys import Toy

ROOM = "@..#.... .#.#.##. .#...#a. .####### .......G"
WHERE = "set_view(lambda grid: tuple(np.argwhere(grid == 9)[0]))"


@pytest.fixture
def play(tmp_path):
    opened = []

    def begin(game):
        settings = WorkspaceSettings(pictures=False)
        opened.append(Workspace(open_session(tmp_path, engine=game), settings))
        return opened[-1], opened[-1].opening().text

    yield begin
    for workspace in opened:
        workspace.close()


def printed(workspace, code):
    return workspace.run(code).text.split("\n\n")[0]


@pytest.mark.req("TIL-2", "TIL-4")
def test_tiles_is_the_printed_map_on_every_level(play):
    game = practice.find("push")
    workspace, report = play(game.open(0))
    for plan in game.solution(0)[:3]:
        lines = printed(workspace, "tiles()").splitlines()
        assert "\n".join(line for line in lines if " = " not in line) in report
        assert printed(workspace, "tiles(pitch=tiles().pitch[0])").splitlines() == lines
        report = workspace.run(f"act({[str(action) for action in plan]})").text
    # What play brought about, a box on its target, has a symbol that lasts too.
    known = printed(workspace, "print(*tiles().legend)").split()
    assert all(f"\n{symbol} = " in workspace.look().text for symbol in known)


@pytest.mark.req("TIL-4")
def test_other_tiles_can_be_asked_for_and_the_printed_ones_again(play):
    workspace, _ = play(Toy(ROOM))
    rows = printed(workspace, "tiles().rows")
    code = "t = tiles(pitch=8, offset=0); (t.shape, t.offset, tiles().pitch, t.to_tile(9, 63))"
    assert printed(workspace, code) == "((8, 8), (0, 0), (8, 8), (1, 7))"
    assert printed(workspace, "tiles(pitch=4).rows") == printed(workspace, "tiles().rows") == rows
    assert printed(workspace, "tiles(obs.grid[8:16, 8:16], 4, 0).rows") == "['BK', 'KD']"


@pytest.mark.req("TIL-4")
def test_a_tile_is_clicked_in_one_call(play):
    workspace, _ = play(Toy(ROOM, ROOM, available=("click",)))
    refusal = workspace.run("act(click_tile(40, 0))").text
    assert "tile (40, 0) is outside the map: rows 0-" in refusal
    workspace.run("act(click_tile(tiles().find('Y')[0]))")
    assert "Outside the map, cells have changed in rows 2-4" in printed(workspace, "tiles()")
    assert "Level 1 won" in workspace.run("act(click_tile(*tiles().find('G')[0]))").text


@pytest.mark.req("REP-7")
def test_reports_tiles_and_the_world_map_number_a_scrolled_level_alike(play):
    game = practice.find("shaft")
    workspace, _ = play(game.open(1))
    first, second = ([str(action) for action in plan] for plan in game.solution(1)[:2])
    workspace.run(f"act({first}); top = tiles().rows[0]")
    report = workspace.run(f"act({second[:-1]})").text
    assert "In view: rows 5-17." in report and "\n12 " not in report
    code = "t, w = tiles(), tiles(world_map()); (t.corner, w.corner, w[0] == top, w.shape)"
    assert printed(workspace, code) == "((5, 0), (0, 0), True, (18, 9))"
    assert f"16 {printed(workspace, 'print(t[16])')}" in report
    code = "at = t.find('V')[0]; (at in w.find('V'), t[at], obs.grid[t.to_cell(at)].item())"
    assert printed(workspace, code) == "(True, 'V', 15)"


@pytest.mark.req("TIL-8")
def test_reports_show_the_players_view_and_what_it_missed(play):
    workspace, _ = play(Toy(ROOM, available=("right", "left", "click")))
    workspace.run(WHERE)
    report = workspace.run("act('right', 'right')").text
    assert "Your view: (8, 16)" in report and "missed" not in report and "\n- " not in report
    for code in ("act(click(17, 33))", "act('left', click(17, 33))"):  # alone, or beside a move
        report = workspace.run(code).text
        assert "It missed a change of the cells in rows 2-4, cols 30-32. All changes:" in report
    assert "Your view" not in workspace.run("print(1)").text
    assert "Your view" not in workspace.run("set_view(None); act('left')").text


@pytest.mark.req("TIL-8")
def test_a_view_may_print_or_return_rows_and_outlives_a_crash(play):
    workspace, _ = play(Toy(ROOM))
    workspace.run("def rows(grid): return tiles(grid).rows[:2]\nset_view(rows)")
    workspace.run("import os; os._exit(1)")
    assert "Your view:\nKBKDKKKK\nKDKDKDDK\n" in workspace.run("act('right')").text
    result = workspace.run("set_view(lambda grid: print(grid[8, 16])); act('right')").text
    assert result.startswith("Played right.\nYour view: 9\n")


@pytest.mark.req("TIL-8")
def test_a_broken_view_loses_nothing(play):
    workspace, _ = play(Toy(ROOM))
    assert "takes a function" in workspace.run("set_view('x')").text
    assert "cannot act" in workspace.run("set_view(lambda grid: act('right'))").text
    workspace.run("set_view(lambda grid: {9: 'home'}[int(grid[8, 8])])")
    report = workspace.run("act('right')").text
    assert "Your view failed: KeyError: 5" in report and "\n- " in report
    assert printed(workspace, "obs.actions_used") == "1"
    assert len(workspace.run("set_view(lambda grid: 'x' * 10**6); act('left')").text) < 5000
