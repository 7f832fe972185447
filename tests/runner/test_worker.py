import pytest

from blindplay.core.errors import UserError
from blindplay.journal.run import Run, RunInfo, plan_entries
from blindplay.runner.halt import Halt
from blindplay.runner.worker import Worker, connect_models
from blindplay.settings.run import Settings
from tests.support.model_server import NAME, ModelServer, fault, in_order


@pytest.mark.req("LLM-4")
def test_a_fatal_error_halts_the_run_before_the_next_game(tmp_path):
    run = Run.create(tmp_path / "run", RunInfo(settings={}, games=plan_entries(["maze"], 0, 2)))
    first, second = run.info.games
    with ModelServer(in_order(fault(401, "invalid api key"))) as server:
        settings = Settings(model=NAME, base_url=server.url)
        worker = Worker(run, settings, connect_models(settings), Halt(run.path))
        with pytest.raises(UserError, match="key"):
            worker.play(first)
        worker.play(second)
    assert len(server.requests) == 1
    assert Halt(run.path)() == "aborted"  # as other processes see it
