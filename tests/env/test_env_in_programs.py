"""`Env` among threads and tasks, and in programs that forget it."""

import asyncio
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import blindplay
from blindplay import Env, UserError
from tests.support import commands

pytestmark = pytest.mark.req("ENV-1")


def test_an_env_may_be_opened_stepped_and_closed_by_different_threads(tmp_path):
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(4) as others:
        env = first.submit(Env, "maze", out=tmp_path, alerts=False).result()
        results = list(others.map(env.step, [f"print({n})" for n in range(8)]))
        others.submit(env.close).result()
        assert [result.text for result in results] == [str(n) for n in range(8)]
        with Env("maze", out=tmp_path) as again:
            assert again.stop_reason is None


def test_a_cancelled_task_closes_its_env_once_the_step_has_ended(tmp_path):
    async def cancelled(env):
        code = "act(obs.actions[0]); import time; time.sleep(0.2); act(obs.actions[1])"
        task = asyncio.create_task(asyncio.to_thread(env.step, code))
        while not env.history and not task.done():
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.to_thread(env.close)

    asyncio.run(cancelled(env := Env("maze", out=tmp_path)))
    assert (len(env.history), env.stop_reason) == (2, "idle")
    assert commands.blindplay("verify", tmp_path).status == 0


@pytest.mark.parametrize(("reason", "reward"), [("gave_up", 0), ("idle", 0), ("max_turns", 0.2)])
@pytest.mark.slow
def test_the_reward_after_closing_is_the_runs(reason, reward, tmp_path):
    with Env("maze", out=tmp_path) as env:
        assert env.step("act(obs.actions[0])").reward == env.reward == 0.2
        with pytest.raises(UserError, match="max_turns"):
            env.close("win")
        env.close(reason)
    assert blindplay.load_rewards(tmp_path) == [{"reward": reward, **env.terms}]
    assert (env.reward, env.stop_reason) == (reward, reason)
    with pytest.raises(UserError, match="closed"):
        env.reset()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_forgotten_env_lets_go_of_its_sandbox_and_its_run(tmp_path):
    before = psutil.Process().children()
    env = Env("maze", out=tmp_path)
    env.step("x = 42")
    with pytest.raises(UserError, match=r"close\(\) it first"):
        Env("maze", out=tmp_path)
    del env
    gc.collect()
    assert {*psutil.Process().children()} <= {*before}
    with Env("maze", out=tmp_path) as env:
        assert env.step("x").text == "42"


@pytest.mark.slow
def test_a_program_that_never_closes_its_env_ends_quietly_and_leaves_nothing():
    code = "import blindplay; env = blindplay.Env('maze'); env.step('1'); print(env.path)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and not Path(done.stdout.strip()).exists()
