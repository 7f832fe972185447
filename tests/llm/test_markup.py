"""Calls written as text. Each sample follows the format read by the named file of vLLM 0.36.

A bare file name is in `vllm/parser`, and `*_tool_parser.py` is in `vllm/tool_parsers`.
"""

import json
import re
from xml.sax.saxutils import escape

import pytest

from blindplay.journal.model_events import Replied
from blindplay.llm.calls import as_python, read_call, recover_calls
from tests.support.model_server import in_order, say, tool_call

pytestmark = pytest.mark.req("LLM-7")

# A format is what stands before the calls, one call, what stands between calls, and what after.
# NAME is the tool's name. The code is RAW, a Python LITERAL, XML, or inside the JSON of the
# ARGUMENTS or of the whole CALL. A broken bar stands for the full-width one.
QWEN = "<function=NAME>\n<parameter=code>\nRAW\n</parameter>\n</function>"
GLM = "NAME<arg_key>code</arg_key><arg_value>RAW</arg_value>"
INVOKE = '<{0}invoke name="NAME">\n<{0}parameter name="code"{1}>RAW</{0}parameter>\n</{0}invoke>'
DSML = INVOKE.format("¦DSML¦", ' string="true"')
M3 = "]<]minimax[>["
HARMONY = "<|start|>assistant<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>"


def each(call):
    return "", call, "\n", ""


FORMATS = {
    "glm47_moe.py": each(f"<tool_call>{GLM}</tool_call>"),
    "glm47_moe.py, GLM-4.5": each(
        "<tool_call>NAME\n<arg_key>code</arg_key>\n<arg_value>RAW</arg_value>\n</tool_call>"
    ),
    "hy_v3_tool_parser.py": (
        "<tool_calls>\n",
        f"<tool_call>{GLM.replace('NAME', 'NAME<tool_sep>')}</tool_call>",
        "\n",
        "\n</tool_calls>",
    ),
    "hy_v4_tool_parser.py": (
        "<tool_calls:6124c78e>",
        f"<tool_call>{GLM}</tool_call>".replace(">", ":6124c78e>"),
        "",
        "</tool_calls:6124c78e>",
    ),
    "k2_horizon_tool_parser.py": (
        "<ifm|tool_calls>",
        "<ifm|tool_call>NAME\n<ifm|arg_key>code</ifm|arg_key><ifm|arg_type>string</ifm|arg_type>"
        "<ifm|arg_value>RAW</ifm|arg_value></ifm|tool_call>",
        "",
        "</ifm|tool_calls>",
    ),
    "qwen3.py": each(f"<tool_call>\n{QWEN}\n</tool_call>"),
    "seed_oss.py": each(f"<seed:tool_call>\n{QWEN}\n</seed:tool_call>"),
    "zaya.py": each(f"<zyphra_tool_call>\n{QWEN}\n</zyphra_tool_call>"),
    "mimo.py": each(f"<tool_call>{''.join(QWEN.split())}</tool_call>"),
    "deepseekv3_tool_parser.py": (
        "<¦tool▁calls▁begin¦>",
        "<¦tool▁call▁begin¦>function<¦tool▁sep¦>NAME\n```json\nARGUMENTS\n```<¦tool▁call▁end¦>",
        "\n",
        "<¦tool▁calls▁end¦><¦end▁of▁sentence¦>",
    ),
    "deepseekv31_tool_parser.py": (
        "<¦tool▁calls▁begin¦>",
        "<¦tool▁call▁begin¦>NAME<¦tool▁sep¦>ARGUMENTS<¦tool▁call▁end¦>",
        "",
        "<¦tool▁calls▁end¦>",
    ),
    "deepseek_v32.py": ("<¦DSML¦function_calls>\n", DSML, "\n", "\n</¦DSML¦function_calls>"),
    "deepseek_v4.py": ("<¦DSML¦tool_calls>\n", DSML, "\n", "\n</¦DSML¦tool_calls>"),
    "deepseek_v41.py": ("<¦DSML¦ calls>", DSML.replace("L¦", "L¦ "), "\n", "</¦DSML¦ calls>"),
    "minimax_m2.py": ("<minimax:tool_call>", INVOKE.format("", ""), "\n", "</minimax:tool_call>"),
    "minimax_m3.py": (
        f"{M3}<tool_call>\n",
        f'{M3}<invoke name="NAME">{M3}<code>RAW{M3}</code>{M3}</invoke>',
        "\n",
        f"\n{M3}</tool_call>",
    ),
    "dots_tool_parser.py": each(
        f"<dots_function_call>{INVOKE.format('', '')}</dots_function_call>"
    ),
    "step3_tool_parser.py": (
        "<¦tool_calls_begin¦>",
        f"<¦tool_call_begin¦>function<¦tool_sep¦>{INVOKE.format('steptml:', '')}<¦tool_call_end¦>",
        "",
        "<¦tool_calls_end¦>",
    ),
    "muse.py": each(
        "<|start|>assistant to=NAME<|message|><atem:function_calls>\n"
        f"{INVOKE.format('atem:', '')}\n</atem:function_calls><|eom|>"
    ),
    "minicpm5xml_tool_parser.py": each(
        '<function name="NAME"><param name="code"><![CDATA[RAW]]></param></function>'
    ),
    "cohere_command.py, cofl as in cohere_melody": (
        "<cofl:tool_calls>",
        '<cofl:tool_call id="0" name="NAME"><cofl:tool_param name="code" string="true">XML'
        "</cofl:tool_param></cofl:tool_call>",
        "",
        "</cofl:tool_calls>",
    ),
    "cohere_command.py": (
        "<|START_ACTION|>[\n",
        '{"tool_call_id": "0", "tool_name": "NAME", "parameters": ARGUMENTS}',
        ",\n",
        "\n]<|END_ACTION|>",
    ),
    "kimi_k2.py": (
        "<|tool_calls_section_begin|>",
        "<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>ARGUMENTS<|tool_call_end|>",
        "",
        "<|tool_calls_section_end|>",
    ),
    "kimi_k3_tool_parser.py": (
        "<|close|>response<|sep|><|open|>tools<|sep|>",
        '<|open|>call tool="NAME" index="1"<|sep|><|open|>argument key="code" type="string"<|sep|>'
        "RAW<|close|>argument<|sep|><|close|>call<|sep|>",
        "",
        "<|close|>tools<|sep|><|close|>message<|sep|>",
    ),
    "harmony.py": each(f"<|end|>{HARMONY}ARGUMENTS<|call|>"),
    "harmony.py, recipient first": each(
        "<|start|>assistant to=functions.NAME<|channel|>commentary json<|message|>ARGUMENTS<|call|>"
    ),
    "harmony.py, bare code": ("", "<|channel|>analysis to=NAME code<|message|>RAW", "<|call|>", ""),
    "harmony.py, stripped": each("assistantcommentary to=functions.NAME jsonARGUMENTS"),
    "harmony.py, run together": each("assistant to=functions.NAMEcommentaryjsonARGUMENTS"),
    "mistral.py": ("", "[TOOL_CALLS]NAME[ARGS]ARGUMENTS", "", "</s>"),
    "mistral.py, v11": each("[TOOL_CALLS]NAME[CALL_ID]a1b2c3d4e[ARGS]ARGUMENTS"),
    "mistral.py, no separator": each("[TOOL_CALLS]NAMEARGUMENTS"),
    "mistral.py, before v11": ("[TOOL_CALLS] [", "CALL", ", ", "]"),
    "plamo3.py": each(
        "<|plamo:begin_tool_request:plamo|><|plamo:begin_tool_name:plamo|>NAME"
        "<|plamo:end_tool_name:plamo|><|plamo:begin_tool_arguments:plamo|><|plamo:constrain|>json"
        "<|plamo:msg|>ARGUMENTS<|plamo:end_tool_arguments:plamo|><|plamo:end_tool_request:plamo|>"
    ),
    "hermes_tool_parser.py": each("<tool_call>\nCALL\n</tool_call>"),
    "ernie45_tool_parser.py": ("</response>\n", "<tool_call>\nCALL\n</tool_call>", "\n", ""),
    "longcat_tool_parser.py": each("<longcat_tool_call>\nCALL\n</longcat_tool_call>"),
    "hunyuan_a13b_tool_parser.py": ("<tool_calls>[", "CALL", ", ", "]</tool_calls>\n</answer>"),
    "granite.py": ("<|tool_call|> [", "CALL", ", ", "]"),
    "granite_20b_fc_tool_parser.py": each("<function_call> CALL"),
    "phi4mini_tool_parser.py": ("functools[", "CALL", ", ", "]"),
    "internlm2_tool_parser.py": each("<|action_start|><|plugin|>\nCALL<|action_end|>"),
    "gigachat3_tool_parser.py": each("<|message_sep|>\n\nfunction call<|role_sep|>\nCALL"),
    "ergo.py": each("<ctrl3>CALL<ctrl4>"),
    "inkling.py": each(
        '<|message_model|><|content_invoke_tool_json|>{"name":"NAME","args":ARGUMENTS}<|end_message|>'
    ),
    "apertus_tool_parser.py": (
        "<|tools_prefix|>[",
        '{"NAME": ARGUMENTS}',
        ",",
        "]<|tools_suffix|>",
    ),
    "xlam_tool_parser.py": ("\n[", "CALL", ", ", "]"),
    "xlam_tool_parser.py, fenced": ("\n```json\n[", "CALL", ", ", "]\n```"),
    "llama_json.py": ("<|python_tag|>", "CALL", "; ", "<|eom_id|>"),
    "llama_json.py, stripped": ("\n", '{"name": "NAME", "parameters": ARGUMENTS}', "; ", ""),
    "llama4_pythonic_tool_parser.py": (
        "<|python_start|>[",
        "NAME(code=LITERAL)",
        ", ",
        "]<|python_end|>",
    ),
    "lfm2_tool_parser.py": each("<|tool_call_start|>[NAME(code=LITERAL)]<|tool_call_end|>"),
    "olmo3_tool_parser.py": ("<function_calls>", "NAME(code=LITERAL)", "\n", "</function_calls>"),
    "gemma4.py": each('<|tool_call>call:NAME{code:<|"|>RAW<|"|>}<tool_call|>'),
    "functiongemma_tool_parser.py": each(
        "<start_function_call>call:NAME{code:<escape>RAW<escape>}<end_function_call>"
    ),
}
# These have no marker left, so only the name `python` tells them from prose.
PYTHON_ONLY = {
    "pythonic_tool_parser.py": ("\n[", "NAME(code=LITERAL)", ", ", "]"),
    "mistral.py, stripped": ("", "NAMEARGUMENTS", "", ""),
    "kimi_k2.py, stripped": ("", "functions.NAME:0ARGUMENTS", "", ""),
    "gemma4.py, stripped": ("", "call:NAME{code:RAW}", "", ""),
    "harmony.py, stripped bare code": ("", "assistantanalysis to=NAME codeRAW", "", ""),
    "Llama's interpreter": ("", "<|python_tag|>RAW", "<|eom_id|>", ""),
    "a fenced block": each("\n```NAME\nRAW\n```"),
}
ALL = FORMATS | PYTHON_ONLY

UP, DOWN = "act('up')", 'act("down")'
AWKWARD = """for x in range(3):  # it's {not a string
\tif x < 2 and x & 1 or x > 0:
\t\tprint(f"{x}\\n", '\\\\', "&lt; &amp; é", r'\\d+]', {"a": [1]})
notes = \'\'\'
</think> <tool_call>{"name": "python", "arguments": {"code": "act('left')"}}</tool_call>
<function=python><parameter=code>reset()</parameter></function> </arg_value></tool_call>
</parameter></invoke> [TOOL_CALLS] <|call|> `this`
```python
reset()
```
\'\'\'
act('up')"""


def write(family, *codes, name="python"):
    before, call, between, after = ALL[family]

    def one(code):
        forms = {
            "NAME": name,
            "RAW": code,
            "LITERAL": repr(code),
            "XML": escape(code),
            "ARGUMENTS": json.dumps({"code": code}),
            "CALL": json.dumps({"name": name, "arguments": {"code": code}}),
        }
        return re.sub("|".join(forms) + r"(?![_S])", lambda word: forms[word[0]], call)

    text = before + between.join(map(one, codes)) + after
    return text.replace("¦", "\uff5c")


def run(text="", **fields):
    calls = recover_calls(Replied(text=text, **fields)).calls
    return [call.code for call in calls if not call.problem]


@pytest.mark.parametrize("field", ["text", "reasoning"])
@pytest.mark.parametrize("family", ALL)
def test_each_family_is_run_exactly_in_order_and_leaves_no_litter(family, field):
    for codes in ([UP], [AWKWARD], [DOWN, AWKWARD, UP]):
        reply = recover_calls(Replied(**{field: "Let's go." + write(family, *codes)}))
        assert [(call.code, call.problem) for call in reply.calls] == [(c, None) for c in codes]
        assert all(call.recovered and call.name == "python" for call in reply.calls)
        assert getattr(reply, field) == "Let's go."


@pytest.mark.parametrize("family", FORMATS)
def test_another_name_is_an_unknown_tool(family):
    [call] = recover_calls(Replied(text=write(family, UP, name="act"))).calls
    assert (call.name, call.problem) == ("act", "unknown tool")


@pytest.mark.parametrize("family", ALL)
def test_an_unfinished_call_is_never_run(family):
    code = "act('up', 'down', 'left')"
    text = write(family, code)
    assert run(text, cut_off=True) == []
    for end in range(text.index("act(") + 4, text.index("left") + 5):
        assert run(text[:end]) == []


@pytest.mark.parametrize("family", FORMATS)
def test_a_draft_gives_way_to_the_call_that_follows(family):
    draft, call = write(family, DOWN) + "<|end|>", write(family, UP)
    assert run(f"{draft}\nNo.</think>{call}") == [UP]
    assert run(reasoning=f"{draft}\nNo, rather:\n{call}") == [UP]
    assert run(call, reasoning=draft) == [UP]


@pytest.mark.parametrize("family", ["qwen3.py", "glm47_moe.py", "deepseek_v4.py", "a fenced block"])
def test_a_call_that_breaks_off_does_not_swallow_the_next(family):
    broken = write(family, DOWN).partition("down")[0]
    assert run(f"{broken}\n{write(family, UP)}") == [UP]


@pytest.mark.parametrize(
    "text",
    [
        "Calls go between <tool_call> and </tool_call>, or after [TOOL_CALLS] or <|python_tag|>",
        "The form is <tool_call>...</tool_call>, with <function=python> and <arg_key> inside.",
        'It is <tool_call>{"name": ..., "arguments": ...}</tool_call> here.',
        f"I could write `{write('glm47_moe.py', UP)}`, but will think first.",
        'I could send {"name": "python", "arguments": {"code": "reset()"}} but will not.',
        "Calling python(code='reset()') would lose the level.",
        "The header commentary to=python is how I address it.",
        '{"name": "blue block", "cells": 4}',
        "[1, 2, 3]",
        "Use functools[0] or call:me{later}.",
    ],
)
def test_prose_that_mentions_markup_is_no_call_and_hides_none(text):
    reply = Replied(text=text)
    assert recover_calls(reply) == reply
    followed = recover_calls(Replied(text=f"{text}\nSo:\n{write('qwen3.py', UP)}"))
    assert ([call.code for call in followed.calls], followed.text) == ([UP], f"{text}\nSo:")


@pytest.mark.parametrize(
    "answer",
    [
        say(write("glm47_moe.py", UP)),
        say(write("qwen3.py", UP).replace("\n", "\r\n")),
        say(f" to=python code\n{UP}"),
        say(f"```python\n{DOWN}\n```<|end|><|channel|>final<|message|>```python\n{UP}\n```"),
        say(None, tool_calls=[tool_call(json.dumps({"code": UP}), "python<|channel|>commentary")]),
    ],
)
def test_the_server_is_sent_back_one_clean_call(answer, talk):
    chat, server = talk(in_order(answer))
    [found] = chat.ask().calls
    chat.tell("ran", call=found)
    chat.ask()
    [sent] = [call["function"] for call in server.requests[1].messages[-2]["tool_calls"]]
    assert (sent["name"], json.loads(sent["arguments"])) == ("python", {"code": UP})


def test_harmony_channels_leave_only_their_words():
    text = "<|channel|>analysis<|message|>Blue moves.<|end|><|start|>assistant<|channel|>commentary"
    text += "<|message|>Going up." + write("harmony.py", UP)
    assert recover_calls(Replied(text=text)).text == "Blue moves.\nGoing up."
    stripped = "analysisBlue moves." + write("harmony.py, stripped", UP)
    assert recover_calls(Replied(text=stripped)).text == "Blue moves."


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "python", "arguments": {"code": "act("up")"}}</tool_call>',
        '<tool_call>{"name": "python", "arguments": {"code": "act()"}</tool_call>',
        '[TOOL_CALLS]python[ARGS]{"code": act("up")}',
        "<function_calls>python(code=act('up'))</function_calls>",
        "<tool_call>python</tool_call>",
        '<|channel|>commentary to=python<|message|>{code: "act()"}<|call|>',
    ],
)
def test_a_garbled_call_is_refused_so_that_the_model_is_told(text):
    [call] = recover_calls(Replied(text=text)).calls
    assert call.problem == "bad arguments"


@pytest.mark.parametrize(
    "loop",
    [
        *(" ", "`", "```\n", "'\\", '{"name":', "[", "python(code='", "to=python ", "call:a{b:"),
        *("<tool_call>", "<function=python><parameter=code>", '<|tool_call>call:a{b:<|"|>'),
    ],
)
@pytest.mark.slow
def test_a_megabyte_of_looping_is_no_call(loop):
    assert run("<tool_call>python" + loop * (1_000_000 // len(loop))) == []


@pytest.mark.parametrize(
    "name",
    [
        *("python<|channel|>commentary", "functions.python<|channel|>analysis", "pythoncommentary"),
        *("functions.python:0", "default_api.python", "to=functions.python", "functions/python"),
        *("python\n", " Python ", '"python"', "python()", "[TOOL_CALLS]python[ARGS]"),
        *("<tool_call>python", "<function=python>", "python\n</parameter"),
    ],
)
def test_a_dirty_name_is_run_under_the_clean_one(name):
    call = read_call("1", name, {"code": UP})
    assert (call.name, call.code, call.problem) == ("python", UP, None)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("functions.act<|channel|>commentary", "act"),
        ("python_docs", "python_docs"),
        ("python.search", "search"),
        ("", "unknown"),
        ("移动\ud83d", "unknown"),
        ("x" * 100, "x" * 64),
    ],
    ids=ascii,
)
def test_an_unknown_name_is_safe_to_send_back(name, stored):
    call = read_call("1", name, {"code": UP})
    assert (call.name, call.problem) == (stored, "unknown tool")


@pytest.mark.parametrize("arguments", [{"code": AWKWARD}, AWKWARD], ids=["object", "bare"])
def test_arguments_are_read_however_often_they_were_encoded(arguments):
    for given in (arguments, json.dumps(arguments), json.dumps(json.dumps(arguments))):
        call = read_call("1", "python", given)
        assert (call.code, call.problem) == (AWKWARD, None)


@pytest.mark.parametrize("arguments", [None, "", "up", "go up", "act('up'", '{"code": 1}', [UP]])
def test_other_arguments_are_bad(arguments):
    assert read_call("1", "python", arguments).problem == "bad arguments"


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>act<arg_key>actions</arg_key><arg_value>["up"]</arg_value></tool_call>',
        '<|tool_call>call:act{actions:[<|"|>up<|"|>]}<tool_call|>',
        "[act(actions=['up'])]",
    ],
)
def test_an_unknown_tool_in_markup_keeps_its_values(text):
    [call] = recover_calls(Replied(text=text)).calls
    assert as_python(call) == "act(['up'])"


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
