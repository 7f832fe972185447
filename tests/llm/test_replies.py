import json

import pytest

from blindplay.journal.model_events import Replied, Usage
from tests.support.model_server import Raw, call, delta, events, fault, in_order, say, tool_call

CODE = 'if obs.level < 2:\n    act("up")'
HERMES = f"<tool_call>\n{json.dumps({'name': 'python', 'arguments': {'code': CODE}})}\n</tool_call>"
QWEN = f"<tool_call>\n<function=python>\n<parameter=code>\n{CODE}\n</parameter>\n</function>\n"
QWEN += "</tool_call>"
FENCED = f"```python\n{CODE}\n```"
THINKING = {"enable_thinking": True, "thinking": True}
DRAFT = "```python\nact('down')\n```"


@pytest.mark.req("LLM-7")
@pytest.mark.parametrize(
    "answer",
    [
        *(say(f"Going up.\n{form}") for form in (HERMES, QWEN, FENCED)),
        *(say(None, reasoning=f"Going up.\n{form}") for form in (HERMES, QWEN, FENCED)),
        *(say(f"<think>Going up.\n{form}\n</think>") for form in (HERMES, QWEN)),
        say("Done.", reasoning_content=QWEN),
        say(f"{QWEN}</think>"),
        say(f"Maybe\n{DRAFT}\nNo.</think>\n{FENCED}"),
        say(f"{DRAFT}\nNo.</think>{FENCED}"),
        say(None, reasoning=f"{HERMES.replace('up', 'down')} or rather {HERMES}"),
        say(FENCED, reasoning=QWEN),
        say(f"{FENCED}\nThat is:\n{FENCED}"),
        say(f"{FENCED}\n{HERMES}"),
        say(HERMES.removesuffix("</tool_call>")),
        say(HERMES.replace("\\n", "\n")),
        say(QWEN.removeprefix("<tool_call>")),
        say(FENCED.replace("\n", "\r\n")),
        say(FENCED.replace("python", "")),
        say(FENCED.replace("\n```", "```")),
        say("1. Go:\n" + "\n".join("   " + line for line in FENCED.splitlines())),
        say(f"```\nBBWB\n```\n```json\n{HERMES.splitlines()[1]}\n```"),
        call(CODE, text=DRAFT, reasoning=HERMES),
        say(None, tool_calls=[tool_call(json.dumps(json.dumps({"code": CODE})))]),
        say(None, tool_calls=[tool_call(json.dumps({"source": CODE}), "functions.Python")]),
    ],
)
def test_a_call_is_found_once_wherever_it_was_written(answer, talk):
    chat, server = talk(in_order(answer))
    [found] = chat.ask().calls
    assert (found.code, found.problem) == (CODE, None)
    chat.tell("ran", call=found)
    chat.ask()
    *_, sent, result = server.requests[1].messages
    assert [each["id"] for each in sent["tool_calls"]] == [result["tool_call_id"]]


@pytest.mark.req("LLM-7")
@pytest.mark.parametrize(
    "answer",
    [
        say("The board:\n```\nBBWB\nBWWB\n```"),
        say("```text\nact('up')\n```"),
        say("I will think first.", reasoning=FENCED),
        say(FENCED, "length"),
        say(None, "length", reasoning=HERMES),
        say("<tool_call>" * 20_000 + "<function=python>" * 20_000 + "\n```python" * 20_000),
    ],
)
def test_what_is_not_a_call_is_left_alone(answer, talk):
    chat, _ = talk(in_order(answer))
    assert chat.ask().calls == ()


@pytest.mark.req("LLM-7")
def test_a_recovered_call_is_not_shown_to_the_model_twice(talk):
    chat, _ = talk(in_order(say(None, reasoning=f"Going up.\n{QWEN}\n{QWEN}")))
    reply = chat.ask()
    assert reply.reasoning == "Going up."
    assert [found.recovered for found in reply.calls] == [True, True]


@pytest.mark.req("LLM-8")
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_goes_back_in_the_field_that_it_came_in(field, talk):
    chat, server = talk(in_order(call("1", **{field: "Blue moves."})), name="deepseek/deepseek-r1")
    chat.tell("ran", call=chat.ask().calls[0])
    chat.ask()
    sent = server.requests[1].messages[2]
    assert {key: sent[key] for key in sent if "reasoning" in key} == {field: "Blue moves."}


@pytest.mark.req("LLM-8")
def test_reasoning_in_tags_goes_back_in_tags(talk):
    chat, server = talk(in_order(say("<think>Blue moves.</think>Yes.")))
    assert chat.ask().reasoning == "Blue moves."
    chat.tell("Go on.")
    chat.ask()
    assert "".join(server.requests[1].messages[2]["content"].split()) == (
        "<think>Bluemoves.</think>Yes."
    )


@pytest.mark.req("LLM-8")
@pytest.mark.parametrize("owner", ["vllm", "sglang", "someone strict"])
def test_servers_that_take_template_options_are_asked_to_keep_reasoning(owner, talk):
    own = {"clear_thinking": True}
    chat, server = talk(
        in_order(say("Hm.")),
        card={"id": "scripted", "owned_by": owner},
        extra_body={"chat_template_kwargs": own},
    )
    chat.ask()
    added = {} if owner == "someone strict" else {"preserve_thinking": True} | THINKING
    assert server.requests[0].body["chat_template_kwargs"] == own | added
    assert server.requests[0].body.get("temperature") == (0.6 if added else None)


@pytest.mark.req("LLM-9")
@pytest.mark.parametrize(
    "reasoning", [{"completion_tokens_details": {"reasoning_tokens": 30}}, {"reasoning_tokens": 30}]
)
def test_tokens_and_cost_are_journalled(reasoning, talk, session):
    counts = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 800}}
    usage = {**counts, "completion_tokens": 50, **reasoning}
    chat, _ = talk(
        in_order(say("Hm.", usage=usage)), prices={"input": 5, "cached": 1, "output": 20}
    )
    chat.ask()
    [reply] = [event for event in session.journal.log.events() if isinstance(event, Replied)]
    assert reply.usage == Usage(
        input_tokens=1000, cached_tokens=800, output_tokens=50, reasoning_tokens=30, cost=0.0028
    )


@pytest.mark.req("LLM-9")
def test_missing_counts_are_estimated_and_a_local_model_has_no_price(talk):
    chat, _ = talk(in_order(say("word " * 60, usage={}), say("Hm.")), name="gpt-5")
    usage = chat.ask().usage
    assert usage.estimated and usage.input_tokens > 0 and usage.output_tokens == 100
    chat.tell("Go on.")
    assert chat.ask().usage.cost is None


@pytest.mark.req("AGT-2")
def test_odd_replies_can_be_stored_and_sent_back(talk):
    twins = [tool_call('{"code": "\\ud83d"}', id="same"), tool_call('{"code": "2"}', id="same")]
    chat, server = talk(
        in_order(say("half \ud83d", "eos", tool_calls=twins), say(None, reasoning="Hm."))
    )
    for found in chat.ask().calls:
        chat.tell("ran", call=found)
    chat.ask()
    chat.tell("Go on.")
    chat.ask()
    _, _, _, first, second, empty, _ = server.requests[2].messages
    assert first["tool_call_id"] != second["tool_call_id"] and empty["content"]


@pytest.mark.req("CTX-1")
def test_replies_with_and_without_reasoning_keep_the_prefix(talk, picture):
    chat, server = talk(lambda seen: call("1", reasoning="Hm." if seen.number % 3 == 1 else None))
    for turn in range(8):
        chat.tell("ran", [picture] * (turn % 4 == 3), chat.ask().calls[0])
    last = server.requests[-1].messages
    assert all(seen.messages == last[: len(seen.messages)] for seen in server.requests)


def whole(message, finish_reason="tool_calls", **body):
    """A reply in one piece, from a server that does not stream, with only the needed fields."""
    return Raw({"choices": [{"message": message, "finish_reason": finish_reason}], **body})


def piece(arguments, **fields):
    return delta(
        tool_calls=[{"function": {"arguments": arguments, **fields.pop("f", {})}, **fields}]
    )


ARGUMENTS = json.dumps({"code": CODE})


@pytest.mark.req("LLM-7")
@pytest.mark.parametrize(
    "answer",
    [
        whole({"tool_calls": [tool_call({"code": CODE})]}),
        whole({"tool_calls": [{"function": {"name": "python", "arguments": ARGUMENTS}}]}, None),
        whole({"tool_calls": [tool_call(ARGUMENTS, id=7) | {"type": None}]}, "eos_token"),
        whole({"function_call": {"name": "python", "arguments": ARGUMENTS}}, "function_call"),
        whole({"content": [{"type": "text", "text": FENCED}], "tool_calls": None}, usage=None),
        whole({"content": FENCED}, usage={"prompt_tokens": None, "prompt_tokens_details": None}),
        say(None, tool_calls=[tool_call(ARGUMENTS, "python<|channel|>commentary")]),
        events({"choices": []}, piece({"code": CODE}, f={"name": "python"})),
        events(
            *(piece(part, id="a", f={"name": "python"}) for part in (ARGUMENTS[:9], ARGUMENTS[9:]))
        ),
        events(piece("", f={"name": "python"}), piece(ARGUMENTS), delta("stop"), done=False),
    ],
)
def test_a_usable_reply_is_read_whatever_its_form(answer, talk):
    chat, server = talk(in_order(answer))
    [found] = chat.ask().calls
    assert (found.name, found.code, found.problem) == ("python", CODE, None)
    assert len(server.requests) == 1 and server.requests[0].body["stream"]


@pytest.mark.req("LLM-7")
@pytest.mark.parametrize("ids", [("a", "b"), (None, None)])
def test_streamed_calls_that_all_have_one_index_are_kept_apart(ids, talk):
    pieces = [
        piece(json.dumps({"code": code}), index=0, id=id, f={"name": "python"})
        for code, id in zip("12", ids, strict=True)
    ]
    chat, _ = talk(in_order(events(*pieces)))
    assert [found.code for found in chat.ask().calls] == ["1", "2"]


@pytest.mark.req("LLM-8")
def test_a_calls_signature_goes_back_with_it(talk):
    signature = {"google": {"thought_signature": "abc"}}
    signed = tool_call(ARGUMENTS) | {"extra_content": signature}
    chat, server = talk(in_order(say(None, tool_calls=[signed])))
    chat.tell("ran", call=chat.ask().calls[0])
    chat.ask()
    assert server.requests[1].messages[2]["tool_calls"][0]["extra_content"] == signature


@pytest.mark.req("AGT-2")
def test_a_call_that_ends_at_the_cap_is_cut_off_whatever_the_server_says(talk):
    usage = {"prompt_tokens": 50, "completion_tokens": 300}
    chat, _ = talk(in_order(call("act('up', 'do", usage=usage)), max_output_tokens=300)
    reply = chat.ask()
    assert reply.cut_off and reply.calls[0].problem == "cut off"


@pytest.mark.req("AGT-2")
@pytest.mark.parametrize(
    "failure",
    [
        fault(500, "error parsing tool call: raw='{\"code\": act(', err=invalid character 'a'"),
        fault(400, "Failed to call a function.", code="tool_use_failed"),
        events({"error": {"message": "Failed to parse input at pos 12: <tool_call>", "code": 500}}),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_the_models_to_mend(failure, talk):
    chat, server = talk(in_order(failure))
    assert [found.problem for found in chat.ask().calls] == ["bad arguments"]
    assert len(server.requests) == 1
