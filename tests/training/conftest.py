import pytest

from blindplay.journal.run import Run
from blindplay.training.teacher import demonstrate
from tests.training.support import recipe, save_tiny_model


@pytest.fixture(scope="session")
def demonstrations(tmp_path_factory):
    """A run of two episodes, each of two levels."""
    folder = tmp_path_factory.mktemp("demonstrations")
    demonstrate(recipe(max_turns=2), 2, folder / "run", folder / "dataset.jsonl")
    return Run.open(folder / "run")


@pytest.fixture(scope="session")
def dataset(demonstrations):
    return demonstrations.path.with_name("dataset.jsonl")


@pytest.fixture(scope="session")
def tiny_model(dataset, tmp_path_factory):
    pytest.importorskip("trl", reason="the train extra is not installed")
    text = dataset.read_text().replace("\\n", "\n") + "\n```python\n" * 9
    save_tiny_model(folder := tmp_path_factory.mktemp("model"), text)
    return folder
