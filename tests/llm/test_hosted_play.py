"""Hosted models, through the command and the conversation."""

import io
import json

import pytest
from PIL import Image

from blindplay.llm.client import connect
from blindplay.llm.conversation import Conversation
from tests.support.commands import blindplay
from tests.support.provider_server import ProviderServer, Whole, anthropic, openai, openrouter

pytestmark = pytest.mark.filterwarnings("ignore:.*odel .* is deprecated")

SONNET = "anthropic:claude-sonnet-4-5"
ARGUMENTS = {"code": "act('up')"}
THINKING = {"type": "thinking", "thinking": "Blue moves.", "signature": "c2lnbmVk"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "python", "input": ARGUMENTS}
SUMMARY = [{"type": "summary_text", "text": "Blue moves."}]
FUNCTION = {"name": "python", "arguments": json.dumps(ARGUMENTS)}
TURNS = {
    SONNET: anthropic(THINKING, USE),
    "openai:gpt-5": openai(
        {"type": "reasoning", "id": "rs_1", "summary": SUMMARY, "encrypted_content": "c2VjcmV0"},
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", **FUNCTION},
    ),
    "openrouter:some/model": openrouter(
        {"reasoning": "Blue moves."},
        {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": FUNCTION}]},
    ),
}


@pytest.fixture
def chat_with(session):
    def open_chat(server, name=SONNET):
        settings = server.settings(name)
        chat = Conversation(connect(settings), settings, session)
        chat.restore(session.journal.log.events())
        if not chat.begun:
            chat.begin("The brief.", "Runs Python.")
            chat.tell("Play.")
        return chat

    return open_chat


@pytest.mark.req("LLM-1", "LLM-2", "LLM-9", "LLM-14")
@pytest.mark.parametrize("name", TURNS)
@pytest.mark.slow
def test_a_hosted_model_plays_and_its_thinking_is_journalled(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BLINDPLAY_API_KEY", "sk-very-secret")
    busy = Whole({"error": {"code": 503, "message": "busy, sk-very-secret"}})
    with ProviderServer(busy, TURNS[name]) as server:
        flags = "--model", name, "--base-url", server.url, "--max-actions", 2, "--json"
        [game] = blindplay("play", "maze-mini", *flags).json["games"]
    assert (game["stop_reason"], game["actions"]) == ("max_actions", 2) and game["cost"] > 0
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.jsonl"))
    assert b"Blue moves." in stored and b"busy" in stored and b"sk-very-secret" not in stored


@pytest.mark.req("LLM-14")
def test_doctor_names_the_efforts_that_a_model_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.toml").write_text('reasoning_effort = "max"\n')
    with ProviderServer(TURNS["openai:gpt-5"]) as server:
        flags = "--model", "openai:gpt-5", "--base-url", server.url, "--config", "my.toml"
        ran = blindplay("doctor", *flags)
    assert ran.status and not server.requests
    assert "minimal, low, medium, high" in " ".join((ran.out + ran.err).split())


@pytest.mark.req("LLM-7", "LLM-8", "LOG-1")
def test_a_recovered_call_leaves_signed_thinking_as_it_was_after_a_resume(chat_with):
    thinking = THINKING | {"thinking": "```python\nact('up')\n```"}
    with ProviderServer(anthropic(thinking, stop="end_turn")) as server:
        chat = chat_with(server)
        chat.tell("ran", call=chat.ask().calls[0])
        chat_with(server).ask()
    kept, use = server.requests[1].body["messages"][1]["content"]
    assert kept == thinking and use["input"] == ARGUMENTS


@pytest.mark.req("LLM-3", "LLM-5")
def test_anthropics_overload_is_retried_and_its_overflow_made_smaller(chat_with):
    def error(kind, message):
        return {"type": "error", "error": {"type": kind, "message": message}}

    overloaded = TURNS[SONNET].broken_off(2, error("overloaded_error", "Overloaded"))
    too_long = error("invalid_request_error", "prompt is too long: 9100 tokens > 9000 maximum")
    with ProviderServer(TURNS[SONNET], overloaded, Whole(too_long, 400), TURNS[SONNET]) as server:
        chat = chat_with(server)
        chat.tell("ran " * 5000, call=chat.ask().calls[0])
        chat.ask()
    _, first, again, smaller = (len(str(seen.body["messages"])) for seen in server.requests)
    assert first == again > smaller


@pytest.mark.req("LLM-14")
def test_compaction_comes_before_anthropics_limit_on_pictures(chat_with, session):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
    picture = session.journal.save_picture(file.getvalue())
    with ProviderServer(TURNS[SONNET]) as server:
        chat, shown = chat_with(server), 0
        while not chat.full and shown < 100:
            chat.tell("ran", [picture] * 4, chat.ask().calls[0])
            shown += 4
        chat.ask()
    assert 50 < json.dumps(server.requests[-1].body).count("image/png") == shown < 100
