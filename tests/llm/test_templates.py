"""Chat templates that drop what they are sent, as `doctor` and a game meet them."""

import pytest

from tests.support.commands import blindplay
from tests.support.model_server import ModelServer, Raw, fault, say, text_of
from tests.support.players import play

MOVES = ("up", "down", "left", "right")


def rendered(seen):
    """Like SmolLM3's template: only the text of each message, and the tools."""
    return str(seen.body.get("tools", "")) + "\n".join(map(text_of, seen.messages))


def forgetful(seen):
    usage = {"prompt_tokens": len(rendered(seen)) // 4, "completion_tokens": 20}
    code = f"```python\nact({MOVES[seen.turn % 4]!r})  # move {seen.turn}\n```\nWe shall see."
    return say(code, usage=usage, reasoning_content=f"Thought {seen.turn}.")


SERVERS = {
    "llamacpp": {"/apply-template": lambda seen: Raw({"prompt": rendered(seen)})},
    "vllm": {"/tokenize": lambda seen: Raw({"count": len(rendered(seen)) // 4})},
    "other": {},
}


def options(kind):
    card = {"id": "scripted", "owned_by": kind, "max_model_len": 32_768}
    return {"card": card, "routes": SERVERS[kind]}


def doctor(server, tmp_path, settings=""):
    (tmp_path / "s.toml").write_text(f'games = "maze-mini"\nsandbox = "none"\n{settings}')
    flags = "--model", "scripted", "--base-url", server.url, "--config", tmp_path / "s.toml"
    return blindplay("doctor", *flags)


@pytest.mark.req("LLM-8")
@pytest.mark.parametrize("kind", SERVERS)
@pytest.mark.slow
def test_a_model_sees_its_code_and_reasoning_again_though_the_template_drops_them(kind, tmp_path):
    played = play(tmp_path, forgetful, server=options(kind), max_actions=5)
    last = played.requests[-1]
    assert played.actions == [*MOVES, "up"]
    for turn in range(4):
        assert rendered(last).count(f"# move {turn}") == 1 and f"Thought {turn}." in rendered(last)
    assert {message["role"] for message in last.messages} == {"system", "user", "assistant"}
    if kind != "other":  # it was known before play, so no tool is offered
        assert "tools" not in last.body and "```python" in last.messages[0]["content"]
        assert last.messages[2]["content"].endswith("```\nWe shall see.")


@pytest.mark.req("CLI-7", "LLM-8")
@pytest.mark.parametrize("kind", SERVERS)
def test_doctor_finds_a_template_that_drops_calls_and_reasoning(kind, tmp_path):
    with ModelServer(forgetful, **options(kind)) as server:
        told = doctor(server, tmp_path).out
    assert "drops tool calls" in told and "drops past reasoning" in told


@pytest.mark.req("CLI-7")
def test_doctor_finds_nothing_wrong_with_a_sound_server(tmp_path):
    with ModelServer(lambda _: say("OK", reasoning="Hm."), card={"id": "scripted"}) as server:
        ran = doctor(server, tmp_path)
    assert ran.status == 0 and "WARNING" not in ran.out


@pytest.mark.req("CLI-7")
def test_doctor_finds_a_silently_cut_window(tmp_path):
    def script(seen):
        return say("OK", usage={"prompt_tokens": min(seen.tokens, 4096), "completion_tokens": 1})

    with ModelServer(script, card={"id": "scripted"}) as server:
        ran = doctor(server, tmp_path)
    assert ran.status == 1 and "4,096" in ran.out and "OLLAMA_CONTEXT_LENGTH" in ran.out


@pytest.mark.req("CLI-7", "LLM-4")
@pytest.mark.parametrize(("kind", "path"), [("llamacpp", "/apply-template"), ("vllm", "/tokenize")])
@pytest.mark.slow
def test_a_rejected_effort_is_said_before_play(kind, path, tmp_path):
    def template(seen):
        effort = seen.body["chat_template_kwargs"].get("reasoning_effort")
        assert (effort or seen.body["reasoning_effort"]) == "high"
        return fault(400, "Unexpected reasoning effort high. Supported: xhigh, medium, and low.")

    with ModelServer(forgetful, **options(kind) | {"routes": {path: template}}) as server:
        checked = doctor(server, tmp_path, 'reasoning_effort = "high"')
        flags = "--model", "scripted", "--base-url", server.url, "--config", tmp_path / "s.toml"
        played = blindplay("play", *flags, "--out", tmp_path / "run")
    assert checked.status == 1 and "xhigh, medium, and low" in checked.out
    assert played.status == 2 and "xhigh, medium, and low" in played.err
    assert not server.requests and not (tmp_path / "run").exists()


def test_a_server_that_says_it_reads_no_pictures_is_promised_none(tmp_path):
    routes = {"/props": lambda _: Raw({"modalities": {"vision": False}})}
    played = play(
        tmp_path, forgetful, server=options("llamacpp") | {"routes": routes}, max_actions=2
    )
    assert "picture" not in str(played.requests[-1].body)
