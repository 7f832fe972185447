import pytest

from blindplay.env.workspace import Workspace
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.corridor import corridor_session

RULES = """
MOVES = {"left": -1, "right": 1}
def step(state, action):
    return state + MOVES[action]
"""
SEARCH = """
result = search(np.array([0]), step, lambda s: all(x == 2 for x in s), MOVES, compiled=True)
print(result.compiled, result.note, act(result)[-1].outcome)
"""


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_a_compiled_search_runs_in_the_sandbox(tmp_path):
    with Workspace(corridor_session(tmp_path, max_actions=30), WorkspaceSettings()) as workspace:
        workspace.run(RULES)
        assert workspace.run(SEARCH).text.startswith("True  level")
