"""`Env` inside verifiers. Install it with `pip install verifiers==0.1.10`.

python examples/verifiers_env.py --model NAME --base-url http://localhost:8000/v1
"""

import argparse
import os
from asyncio import to_thread

import verifiers as vf
from datasets import Dataset
from openai import AsyncOpenAI

import blindplay


class Blindplay(vf.StatefulToolEnv):
    """Each rollout has a game and a sandbox. Env's calls block, so they go to threads."""

    async def setup_state(self, state):
        env = state["env"] = await to_thread(blindplay.Env, **state["info"], pictures=False)
        first = await to_thread(env.reset)
        messages = ("system", env.brief), ("user", first.text)
        state["prompt"] = [{"role": role, "content": text} for role, text in messages]
        state["oai_tools"] = env.tools
        return state

    def update_tool_args(self, tool_name, tool_args, messages, state, **_):
        return {"code": tool_args.get("code"), "state": state}

    async def python(self, code: str, state: dict) -> str:
        result = await to_thread(state["env"].step, code)
        if result.done:
            state["final_env_response"] = []  # so that the model is not asked again
        return result.text

    @vf.cleanup
    async def close(self, state):
        quit = state.get("stop_condition") == "no_tools_called"
        await to_thread(state["env"].close, "gave_up" if quit else "max_turns")


def load_environment(game="maze-mini", seeds=8, max_turns=30):
    plays = [{"game": game, "seed": seed} for seed in blindplay.TEST_SEEDS[:seeds]]
    dataset = Dataset.from_list([{"question": game, "info": play} for play in plays])
    rubric = vf.Rubric(funcs=[lambda state: state["env"].reward])
    environment = Blindplay(eval_dataset=dataset, rubric=rubric, max_turns=max_turns)
    environment.add_tool(environment.python, args_to_skip=["state"])
    return environment


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--model", "--base-url"):
        parser.add_argument(flag, required=True)
    given = parser.parse_args()
    client = AsyncOpenAI(base_url=given.base_url, api_key=os.getenv("BLINDPLAY_API_KEY", "none"))
    results = load_environment().evaluate_sync(client, given.model, max_concurrent=8)
    print("Rewards:", [round(output["reward"], 2) for output in results["outputs"]])
