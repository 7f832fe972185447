"""An agent of one's own: it gives the model a fresh context, and its notes, on every level.

python examples/own_agent.py --model NAME --base-url http://localhost:8000/v1
blindplay play maze --agent examples/own_agent.py:FreshStart --model NAME --base-url URL
"""

import argparse

import blindplay

FORMAT = "Reply with your reasoning, then one fenced block of Python, which is run."
PATIENCE = 10  # replies in a row that play no action


class FreshStart:
    def play(self, env: blindplay.Env) -> None:
        if env.model is None:
            raise blindplay.UserError("this agent needs a model: add --model NAME")
        result, level, idle = env.reset(), None, 0
        news = result.text
        while not result.done and idle < PATIENCE:
            if env.obs.level != level:
                env.model.begin(f"{env.brief}\n\n{env.tool_description}\n\n{FORMAT}")
                news = f"{env.memory()}\n\n{news}" if level else news
                level = env.obs.level
            answer, played = env.model.ask(news, result.pictures), len(env.history)
            if answer.code:
                result = env.step(answer.code, answer.text)
            news = result.text if answer.code else FORMAT
            idle = 0 if len(env.history) > played else idle + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--games", nargs="+", default=["maze", "lights"])
    parser.add_argument("--max-actions", type=int, default=200)
    parser.add_argument("--out")
    settings = vars(parser.parse_args())
    run = blindplay.play(settings.pop("games"), agent=f"{__file__}:FreshStart", **settings)
    for game in run.games:
        print("{game_id}: {levels_completed}/{levels} levels, {stop_reason}".format(**game))
    print(f"Score {run.score:.1f}. See it with: blindplay view {run.path}")


if __name__ == "__main__":
    main()
