import pytest
from pydantic import ValidationError

from blindplay.core.errors import UserError
from blindplay.llm.checkup import check_model
from blindplay.llm.client import connect
from blindplay.llm.settings import ModelSettings
from tests.support.model_server import ModelServer, fault, in_order, say

KEY = "sk-very-secret"


@pytest.mark.req("LLM-1")
@pytest.mark.parametrize(
    ("name", "base_url", "provider", "served", "url"),
    [
        ("qwen3:8b", "http://h:11434", None, "qwen3:8b", "http://h:11434/v1"),
        ("openai/gpt-oss", " http://h/v1/ ", None, "openai/gpt-oss", "http://h/v1"),
        ("m", "http://h/api/v1/chat/completions", None, "m", "http://h/api/v1"),
        ("OpenAI:gpt-5", None, "openai", "gpt-5", "https://api.openai.com/v1"),
        ("anthropic:claude", "http://h/v1", "anthropic", "claude", "http://h"),
        ("openrouter:a/b:free", "", "openrouter", "a/b:free", "https://openrouter.ai/api/v1"),
        ("a/b:c", "https://openrouter.ai/api/v1", "openrouter", "a/b:c", None),
    ],
)
def test_names_and_addresses_as_people_type_them(name, base_url, provider, served, url):
    settings = ModelSettings(name=name, base_url=base_url)
    assert (settings.provider, settings.served_name) == (provider, served)
    assert settings.url == (url or base_url)


@pytest.mark.req("LLM-1")
@pytest.mark.parametrize(
    ("name", "mend"), [("qwen3:8b", "--base-url"), ("anthropic:claude", "ANTHROPIC_API_KEY")]
)
def test_a_missing_address_or_key_is_named(name, mend):
    with pytest.raises(UserError, match=mend):
        connect(ModelSettings(name=name))


@pytest.mark.req("LOG-6")
@pytest.mark.parametrize("url", ["localhost:8000", f"http://me:{KEY}", f"ftp://me:{KEY}@h"])
def test_a_bad_address_is_refused_without_quoting_it(url):
    with pytest.raises(ValidationError, match="full address") as error:
        ModelSettings(name="m", base_url=url)
    assert KEY not in str(error.value)


@pytest.mark.req("LOG-6")
def test_dumps_hold_no_credentials():
    settings = ModelSettings(name="m", base_url=f"http://me:{KEY}@h/v1?key={KEY}", api_key=KEY)
    assert KEY not in settings.model_dump_json() + repr(settings)
    assert ModelSettings.model_validate(settings.model_dump()).base_url == "http://h/v1"


@pytest.mark.req("LLM-2")
def test_a_providers_variable_is_read_only_for_its_own_address(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    assert ModelSettings(name="openai:m").key() == KEY
    assert ModelSettings(name="m", base_url="https://api.openai.com/v1").key() == KEY
    assert ModelSettings(name="m", base_url="http://api.openai.com/v1").key() is None


@pytest.mark.req("LLM-2")
@pytest.mark.parametrize("name", ["m", "openai:m", "anthropic:m", "openrouter:a/m"])
def test_the_environments_keys_are_not_sent_to_another_server(name, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with ModelServer(in_order(fault(401))) as server, pytest.raises(UserError):
        check_model(server.settings(name=name))
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.req("LOG-6")
@pytest.mark.parametrize("where", ["api_key", "password", "query"])
def test_a_key_that_the_server_echoes_is_hidden(where, session, talk):
    chat, server = talk(in_order(say("Hm.")))
    given = {
        "api_key": {"api_key": KEY},
        "password": {"base_url": server.url.replace("//", f"//me:{KEY}@")},
        "query": {"base_url": f"{server.url}?key={KEY}"},
    }[where]
    server.script = lambda seen: fault([503, 401][seen.number], f"{KEY} {seen.headers} {seen.path}")
    chat.model = connect(server.settings(**given))
    with pytest.raises(UserError, match="hidden") as error:
        chat.ask()
    sent = server.requests[0]
    credential = KEY if where == "query" else sent.headers["authorization"].split()[1]
    told = str(error.value) + session.journal.log.path.read_text()
    assert credential != "none" and credential in f"{sent.headers} {sent.path}"
    assert KEY not in told and credential not in told


@pytest.mark.req("LLM-1", "CTX-3")
@pytest.mark.parametrize(
    ("card", "setting", "told"),
    [
        ({"id": "scripted", "max_model_len": 65536}, None, "65,536 tokens (from the server)"),
        ({"id": "scripted", "context_length": 9000}, None, "9,000 tokens (from the server)"),
        ({"id": "scripted", "max_model_len": 65536}, 20000, "20,000 tokens (set)"),
        ({"id": "scripted", "max_model_len": "many"}, None, "32,768 tokens (assumed)"),
        (
            {"id": "scripted", "context_length": 10**6},
            None,
            "of the server's 1,000,000, to limit cost)",
        ),
        ({"id": "scripted", "context_length": 10**6}, 10**6, "1,000,000 tokens (set)"),
    ],
)
def test_the_probe_tells_the_window_and_its_source(card, setting, told):
    with ModelServer(in_order(say("OK")), card=card) as server:
        assert check_model(server.settings(context_window=setting)).description.endswith(told)


@pytest.mark.req("LLM-1")
def test_sampling_settings_reach_the_server(talk):
    chat, server = talk(
        in_order(say("Hm.")), temperature=0.5, reasoning_effort="low", extra_body={"top_k": 20}
    )
    chat.ask()
    expected = {"temperature": 0.5, "reasoning_effort": "low", "top_k": 20, "max_tokens": 32768}
    assert server.requests[0].body.items() >= expected.items()
