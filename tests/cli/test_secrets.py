"""A dummy key is planted, things fail, and the key is looked for wherever it could have gone."""

import base64
import os
import re
import zlib
from unittest.mock import patch

import pytest

from tests.support.commands import blindplay, blindplay_process
from tests.support.corridor import WIN, write_corridor
from tests.support.model_server import DROP, NAME, ModelServer, call, fault, in_order
from tests.support.runs import edited_journal, scripted_run

HERE = "tests.cli.test_secrets"
KEY = "sk-dummy-7f3a9c1e5b"
PAYLOAD = "a-whole-file-of-keys"
ENV_FILE = f"# café\nBLINDPLAY_API_KEY={KEY}\nBLINDPLAY_MAX_ACTIONS=2\nOTHER=x\n"


class RaisesTheKey:
    def play(self, session):
        raise RuntimeError(f"no luck with {KEY}")


class RaisesData:
    def play(self, session):
        if session.seed == 0:
            f"{PAYLOAD} é".encode("cp1252").decode()
        raise ValueError("no luck", {"file": PAYLOAD})


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("blindplay.core.redaction._remembered", set())
    with patch.dict(os.environ):
        for name in [name for name, value in os.environ.items() if not value]:
            del os.environ[name]
        yield


def page_text(tmp_path):
    """The documents of the exported page, unpacked."""
    page = tmp_path / "run.html"
    assert blindplay("view", tmp_path / "run", "--html", page).status == 0
    packed = re.findall(r'text/plain" id="(?![^"]*png)[^"]*">([^<]*)', page.read_text())
    return "\n".join(zlib.decompress(base64.b64decode(document)).decode() for document in packed)


def shared(tmp_path):
    """The text of every export, and of the journals."""
    run = tmp_path / "run"
    rans = [blindplay("export", run, "--format", kind) for kind in ("recording", "dataset")]
    texts = [path.read_text() for path in run.rglob("*.jsonl")]
    return "\n".join([page_text(tmp_path), *texts, *(ran.out + ran.err for ran in rans)])


def everything(tmp_path, ran):
    return shared(tmp_path) + (tmp_path / "run/run.json").read_text() + ran.out + ran.err


@pytest.fixture(params=["environment", "utf-8", "utf-8-sig", "crlf", "file", "password", "query"])
def plant(request, tmp_path):
    """Plants the key, and gives the flags that name a server."""
    where = request.param
    settings = "retry_seconds = 0\n" + (f'api_key = "{KEY}"' if where == "file" else "")
    (tmp_path / "my.toml").write_text(settings)
    if where == "environment":
        os.environ["BLINDPLAY_API_KEY"] = KEY
    elif where.startswith("utf"):
        (tmp_path / ".env").write_text(ENV_FILE, encoding=where)
    elif where == "crlf":
        (tmp_path / ".env").write_text(ENV_FILE, newline="\r\n")

    def flags(url):
        urls = {"password": url.replace("://", f"://me:{KEY}@"), "query": f"{url}?key={KEY}"}
        return "--config", "my.toml", "--model", NAME, "--base-url", urls.get(where, url)

    return flags


@pytest.mark.req("LOG-6")
@pytest.mark.parametrize("answer", [fault(401, f"bad key {KEY}"), fault(503, f"{KEY}?"), DROP])
@pytest.mark.slow
def test_a_failing_server_leaks_neither_key_nor_address(tmp_path, plant, answer):
    with ModelServer(in_order(call("act('left')"), answer)) as server:
        ran = blindplay(
            "play", "maze-mini", *plant(server.url), "--sandbox", "none", "--out", "run"
        )
    assert ran.status != 0 and "blindplay: " in ran.err
    sent = server.requests[0]
    assert KEY in sent.path + str(sent.headers) or "Basic" in sent.headers["authorization"]
    assert KEY not in everything(tmp_path, ran)
    assert "127.0.0.1" not in shared(tmp_path)


@pytest.mark.req("LOG-6")
def test_a_dead_server_is_named_only_on_the_terminal(tmp_path, plant):
    with ModelServer(in_order(DROP)) as server:
        flags = *plant(server.url), "--agent", "transductive"
    ran = blindplay("play", "maze-mini", *flags, "--out", "run")
    assert ran.status == 1 and server.url in ran.err
    assert KEY not in everything(tmp_path, ran)
    assert "127.0.0.1" not in shared(tmp_path)


@pytest.mark.req("LOG-6")
def test_an_agent_that_raises_the_key_does_not_leak_it(tmp_path, plant):
    with ModelServer(in_order(DROP)) as server:
        flags = *plant(server.url), "--agent", f"{HERE}:RaisesTheKey"
        ran = blindplay("play", "maze-mini", *flags, "--out", "run", "--json")
    assert "RuntimeError: no luck with [hidden]" in ran.err
    assert KEY not in everything(tmp_path, ran)


@pytest.mark.req("LOG-6")
def test_no_exceptions_payload_is_kept(tmp_path):
    flags = "--agent", f"{HERE}:RaisesData", "--passes", 2, "--concurrency", 1
    ran = blindplay("play", "maze-mini", *flags, "--out", "run")
    text = everything(tmp_path, ran)
    assert "UnicodeDecodeError: 'utf-8' codec" in text and "ValueError: no luck" in text
    assert PAYLOAD not in text


@pytest.mark.req("LOG-6")
@pytest.mark.parametrize("line", ['print("a game that prints")', "self.lose()"])
def test_a_game_that_raises_the_key_does_not_leak_it(tmp_path, line):
    os.environ["OPENAI_API_KEY"] = KEY
    source = write_corridor(tmp_path / "games") / "corr/v1/corridor.py"
    raising = "raise OSError(__import__('os').environ['OPENAI_API_KEY'])"
    source.write_text(source.read_text().replace(line, raising))
    flags = "--games-dir", "games", "--agent", "random", "--max-actions", 30
    ran = blindplay("play", *flags, "--out", "run")
    text = everything(tmp_path, ran)
    assert "OSError" in text and KEY not in text


@pytest.mark.req("LOG-6")
@pytest.mark.slow
def test_a_crash_of_our_own_prints_no_payload(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import blindplay.journal.run as run, os\n"
        "def crash(path): raise ValueError(os.environ['ARC_API_KEY'], path.name)\n"
        "run.check_unused = crash\n"
    )
    ran = blindplay_process("play", "--out", PAYLOAD, PYTHONPATH=str(tmp_path), ARC_API_KEY=KEY)
    assert ran.status == 1 and ran.err.endswith("ValueError: [hidden]\n")
    assert PAYLOAD not in ran.err


@pytest.mark.req("LOG-6")
@pytest.mark.parametrize(
    "setting",
    [
        f'base_url = "me:{KEY}@localhost"',
        f'model = "m"\nbase_url = "http://me:{KEY}@127.0.0.1:port/v1"',
        f'model = "m"\nbase_url = "http://127.0.0.1/v1"\nreplicas = ["ftp://me:{KEY}@x"]',
        f'api_url = "http://127.0.0.1?key={KEY}"',
        f'api_key = ["{KEY}"]',
        f"api_key = {KEY}",
        f'api_key = "{KEY}"\nagent = "{KEY}"',
    ],
    ids=range(7),
)
def test_a_bad_setting_is_refused_without_its_key(tmp_path, setting):
    (tmp_path / "my.toml").write_text(setting)
    ran = blindplay("play", "--config", "my.toml")
    assert ran.status == 2 and KEY not in ran.out + ran.err


@pytest.mark.req("LOG-6", "CLI-11")
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_env_file_in_another_encoding_is_named(tmp_path, encoding):
    text = ENV_FILE if encoding == "cp1252" else ENV_FILE.replace("é", "e")
    (tmp_path / ".env").write_text(text, encoding=encoding)
    ran = blindplay("play", "maze-mini")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err == f"blindplay: {tmp_path / '.env'} is not UTF-8 text; save it as UTF-8\n"


@pytest.mark.req("CLI-11")
@pytest.mark.slow
def test_only_our_variables_are_read_and_the_environment_wins(tmp_path):
    write_corridor(tmp_path / "games")
    (tmp_path / ".env").write_text(f"ENVIRONMENTS_DIR=games\nBLINDPLAY_SEED=3\n{ENV_FILE}")
    (tmp_path / ".env.example").write_text(ENV_FILE, encoding="utf-16")  # the toolkit reads it
    (tmp_path / "spy.py").write_text(
        "import os\n"
        "class Spy:\n"
        "    def play(self, session):\n"
        "        assert not {'OTHER', 'PYTHON_DOTENV_DISABLED'} & set(os.environ)\n"
        "        while True: session.act('left')\n"
    )
    ran = blindplay_process("play", "--agent", "spy:Spy", "--json", BLINDPLAY_SEED="4")
    [game] = ran.json["games"]
    assert (game["game_id"], game["actions"], game["seed"]) == ("corr-v1", 2, 4)


@pytest.mark.req("LOG-6")
def test_an_earlier_versions_notes_lose_their_addresses_and_payloads_in_the_page(tmp_path):
    settings = {"games_dir": write_corridor(tmp_path / "g"), "base_url": "http://gpu7.test:81/v1"}
    with edited_journal(scripted_run(tmp_path / "run", WIN[:2], ["corr"], **settings)) as events:
        events[-1]["detail"] = "the model server at http://other.test:82/v1 is not answering"
        events.insert(1, {"type": "note", "text": "no route to gpu7.test ('10.1.2.3', 81)"})
        payload = f"UnicodeDecodeError('utf-8', b'K={KEY}', 0, 1, 'invalid')"
        events.insert(1, {"type": "note", "text": payload})
    page = page_text(tmp_path)
    assert "UnicodeDecodeError" in page and KEY not in page
    assert "is not answering" in page and "no route to" in page
    assert not re.search(r"\.test|10\.1\.2\.3", page)
