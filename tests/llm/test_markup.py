import pytest

from blindplay.llm.calls import as_python, read_call

pytestmark = pytest.mark.req("LLM-7")


@pytest.mark.parametrize(
    ("name", "arguments", "meant"),
    [
        ("act", {"actions": ["up"]}, "act(['up'])"),
        ("act", '{"action": "click", "x": 3, "y": 4}', "act('click', 3, 4)"),
        ("text", {}, "text()"),
        ("text", "", "text()"),
        ("run_code", {"code": "act('up')"}, "act('up')"),
        ("run_code", "act('up')", "act('up')"),
        ("web-search", {"query": "maze"}, None),
        ("import", {}, None),
        ("act", '{"actions": [', None),
        ("python", {"code": "act('up')"}, None),
    ],
)
def test_a_call_to_an_unknown_tool_is_spelled_as_python(name, arguments, meant):
    assert as_python(read_call("1", name, arguments)) == meant
