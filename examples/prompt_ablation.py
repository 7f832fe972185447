"""Does one more sentence in the brief help? Two arms play the same games, and are compared.

python examples/prompt_ablation.py --model NAME --base-url http://localhost:8000/v1
"""

import argparse
import subprocess
import sys
from pathlib import Path

import blindplay

SENTENCE = "Before each batch of actions, say what you expect it to change."
ARMS = """
[arms.default]

[arms.predict]
prompts_dir = "prompts"
"""


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "blindplay", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--games", nargs="+", default=["maze", "lights", "push", "ice"])
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--max-actions", type=int, default=200)
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"))
    settings = vars(parser.parse_args())
    games, folder = settings.pop("games"), settings.pop("out")
    if folder.exists():
        parser.error(f"{folder} exists; `blindplay resume {folder / 'arms'}` finishes it")

    command("prompts", folder / "prompts")  # writes the defaults
    with (folder / "prompts" / "brief.txt").open("a", encoding="utf-8") as brief:
        print(SENTENCE, file=brief)
    (folder / "arms.toml").write_text(ARMS, encoding="utf-8")

    arms = blindplay.play(games, config=folder / "arms.toml", out=folder / "arms", **settings)
    for name, run in arms.items():
        tokens = sum(turn["output_tokens"] for turn in run.turns)
        print(f"{name}: score {run.score:.1f}, {tokens:,} tokens written", flush=True)
    command("compare", folder / "arms")  # paired by game, with intervals


if __name__ == "__main__":
    main()
