from itertools import cycle

import pytest

from blindplay.core.errors import RunError
from blindplay.games import practice
from blindplay.journal.model_events import Compacted
from blindplay.journal.summary import summarise_run
from blindplay.training.dataset import read_dataset
from blindplay.training.episodes import held_out_games, new_run, training_games
from blindplay.training.rollouts import Sample, roll_out
from blindplay.training.token_sequence import TokenSequence
from tests.training.support import END, GAME, Characters, recipe, written_text

TOKENS = Characters()


def fenced(code):
    return f"```python\n{code}\n```{END}"


def scripted(folder, turns, episodes=1, **changes):
    """`turns` holds a batch of replies for each turn."""
    played, batches = recipe(**changes), iter(turns)
    run = new_run(played, [(GAME, 3)] * episodes, folder / "run")

    def sample(prompts, limits):
        batch = zip(next(batches), limits, strict=True)
        replies = [TOKENS.encode(reply)[:limit] for reply, limit in batch]
        return [Sample(ids, [-1.0] * len(ids)) for ids in replies]

    return run, roll_out(played, run, run.info.games, TOKENS, sample)


@pytest.mark.req("TRAIN-1", "TRAIN-2")
def test_episodes_are_played_side_by_side_and_only_replies_are_marked(tmp_path):
    plans = practice.find(GAME).solution(3)
    winner = ["<think>So.</think>" + fenced("\n".join(f"act({plan})" for plan in plans))]
    loser = [fenced("print(6 * 7); 1 / 0"), "I ran past the lim", f"No call.{END}"]
    turns = [[winner[0], loser[0]], loser[1:2], loser[2:]]
    run, (won, lost) = scripted(tmp_path, turns, episodes=2, max_turns=3)

    assert [game.stop_reason for game in summarise_run(run)] == ["win", "max_turns"]
    assert run.info.sandbox in ("bubblewrap", "landlock")
    assert (won.terms.levels, won.terms.efficiency, lost.terms.levels) == (3, 1, 0)
    for rollout, replies in ((won, winner), (lost, loser)):
        [tape] = rollout.tapes
        assert written_text(TOKENS, tape.ids, tape.written) == "".join(replies)
        assert tape.logprobs == [-float(own) for own in tape.written]
    text = TOKENS.decode(lost.tapes[0].ids)
    assert f"{loser[0]}\n<|im_start|>user\n42\n" in text and "ZeroDivisionError" in text
    assert f"the lim{END}\n<|im_start|>user\nYour reply ran past the length limit" in text


@pytest.mark.req("TRAIN-2")
def test_a_compacted_episode_has_a_tape_for_each_part(tmp_path):
    reply = fenced("print('x' * 300)")
    play = {"context_window": 7000}
    run, [rollout] = scripted(tmp_path, cycle([[reply]]), max_turns=9, play=play)
    compactions = sum(isinstance(e, Compacted) for e in run.log(run.info.games[0]).events())
    assert 1 <= compactions <= len(rollout.tapes)
    written = "".join(written_text(TOKENS, tape.ids, tape.written) for tape in rollout.tapes)
    assert written == reply * (9 + compactions)
    assert max(len(tape.ids) for tape in rollout.tapes) <= 7000


@pytest.mark.req("TRAIN-2")
def test_a_replayed_conversation_is_what_a_server_would_render(dataset):
    row = next(read_dataset(dataset))
    tape = TokenSequence(TOKENS, row["tools"])
    tape.replay(row["messages"])
    whole = TOKENS.apply_chat_template(row["messages"], tools=row["tools"])
    assert TOKENS.decode(tape.ids) + "\n" == whole
    codes = [m["tool_calls"][0]["function"]["arguments"]["code"] for m in row["messages"][2::2]]
    assert written_text(TOKENS, tape.ids, tape.written) == "".join(map(fenced, codes))


@pytest.mark.req("TRAIN-1")
def test_a_failing_sampler_ends_every_episode(tmp_path):
    with pytest.raises(StopIteration):
        scripted(tmp_path, [], episodes=2)


@pytest.mark.req("TRAIN-1")
def test_a_fault_of_the_harness_is_no_reward(tmp_path, monkeypatch):
    monkeypatch.setattr("blindplay.env.workspace.Workspace.run", lambda *_, **__: {}["bug"])
    with pytest.raises(RunError, match="KeyError"):
        scripted(tmp_path, [[fenced("pass")]])


@pytest.mark.req("TRAIN-5")
def test_training_and_test_seeds_are_apart():
    both = recipe(games=["maze", "ice"], test_episodes=1000)
    trained = training_games(both, "grpo", 5000)
    assert all(seed in practice.TRAIN_SEEDS for _, seed in trained)
    assert [seed for _, seed in held_out_games(both)] == list(practice.TEST_SEEDS)
    assert {name for name, _ in trained} == {"maze", "ice"}
    assert training_games(both, "grpo", 7) == trained[:7] != training_games(both, "warm start", 7)
