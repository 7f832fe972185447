# %% [markdown]
# # blindplay on ARC-AGI-3
#
# Built by `blindplay kaggle`. In a competition rerun it plays every game on Kaggle's gateway. In
# any other run it writes the placeholder file, and rehearses on a practice game.

# %%
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

BEGAN = time.time()

PLAN: dict[str, Any] = {}

# These two variables let the notebook run on another machine.
ROOT = Path(os.environ.get("SUBMISSION_ROOT", "/kaggle"))
GATEWAY = os.environ.get("SUBMISSION_GATEWAY", "http://gateway:8001")

GATEWAY_KEY = "test-key-123"  # the competition's own, the same for everyone
GATEWAY_SECONDS = 600
ATTEMPTS = 5  # each after the first resumes the run


# %%
def install(scratch: Path) -> Path:
    """In an environment of its own, so that the model server keeps the image's packages."""
    # Kaggle has mounted datasets at more than one depth.
    patterns = ("*/" * depth + PLAN["wheel"] for depth in range(1, 5))
    wheel = next((path for pattern in patterns for path in (ROOT / "input").glob(pattern)), None)
    if wheel is None:
        raise FileNotFoundError(f"add the dataset {PLAN['dataset']} to this notebook's input")
    python = scratch / "env" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", str(python), "install", "--quiet"]
    wheels = sorted(wheel.parent.glob("*.whl"))
    subprocess.run([*pip, "--no-index", "--no-deps", "--no-compile", *wheels], check=True)
    # A sandbox cannot keep bytecode, so every game would compile these again.
    [packages] = (scratch / "env").glob("lib/*/site-packages")
    names = ("blindplay", "llvmlite", "numba", "numpy", "PIL", "scipy")
    used = [str(packages / name) for name in names]
    subprocess.run([python, "-m", "compileall", "-q", "-j0", "-x", "/tests/", *used], check=False)
    return python


def wait_for(url: str, until: float, hopeful: Callable[[], bool] = lambda: True) -> bool:
    request = urllib.request.Request(url, headers={"X-API-Key": GATEWAY_KEY})
    while True:
        with suppress(OSError, HTTPException), urllib.request.urlopen(request, timeout=5):
            return True
        if time.time() >= until or not hopeful():
            return False
        time.sleep(1)


def start_server(log: Path) -> subprocess.Popen[bytes]:
    with log.open("wb") as output:
        return subprocess.Popen(
            ["bash", "-c", PLAN["server"]], stdout=output, stderr=output, start_new_session=True
        )


def model_is_up(server: subprocess.Popen[bytes] | None, deadline: float) -> bool:
    """A command that ends without an error may have left its server in the background."""
    until = min(BEGAN + PLAN["server_seconds"], deadline) if server else 0
    return wait_for(PLAN["models_url"], until, lambda: not (server and server.poll()))


def play(python: Path, scratch: Path, job: dict[str, Any]) -> bool:
    """Run the player once, and pass on what it prints. True if it has nothing left to do."""
    path = scratch / "job.json"
    path.write_text(json.dumps(job), encoding="utf-8")
    with subprocess.Popen(
        [python, "-I", "-u", "-m", "blindplay.kaggle.player", path],
        cwd=scratch,
        env=os.environ | {"ARC_API_KEY": GATEWAY_KEY},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as player:
        for line in player.stdout or ():
            print(line, end="", flush=True)
    return player.returncode == 0


def write_placeholder() -> None:
    """Kaggle takes only a notebook that has this file. In a rerun the gateway writes it."""
    import pandas

    row = {"row_id": "1_0", "game_id": "1", "end_of_game": True, "score": 1}
    pandas.DataFrame([row]).to_parquet(ROOT / "working" / "submission.parquet", index=False)


# %%
def main() -> None:
    rerun = bool(os.environ.get("KAGGLE_IS_COMPETITION_RERUN"))
    if not rerun:
        write_placeholder()
    deadline = BEGAN + PLAN["seconds"]
    # Anything in the working folder would be offered as a file to submit.
    scratch = Path(tempfile.mkdtemp(prefix="blindplay-"))
    log = scratch / "server.log"
    server = start_server(log) if PLAN["server"] else None
    try:
        python = install(scratch)
        until = min(time.time() + GATEWAY_SECONDS, deadline)
        if rerun and not wait_for(f"{GATEWAY}/api/games", until):
            raise TimeoutError(f"the gateway at {GATEWAY} never answered")
        model_is_down = bool(PLAN["models_url"]) and not model_is_up(server, deadline)
        if model_is_down and server:
            print("The model server's last words:", log.read_text(errors="replace")[-4000:])
        job = {
            "settings": PLAN["settings"],
            "without_sandbox": PLAN["without_sandbox"],
            "model_is_down": model_is_down,
            "gateway": GATEWAY if rerun else None,
            "deadline": deadline,
            "run": str(scratch / "run"),
        }
        if not any(play(python, scratch, job) for _ in range(ATTEMPTS if rerun else 1)):
            # Raising here would risk the score that the gateway already holds.
            print("The player did not finish.")
            play(python, scratch, job | {"only_close": True})
    finally:
        if server:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


if __name__ == "__main__":
    main()
