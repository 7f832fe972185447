import pytest

from blindplay.training.dataset import write_dataset
from blindplay.training.teacher import demonstrate
from tests.training.support import recipe, save_tiny_model


@pytest.fixture(scope="session")
def demonstrations(tmp_path_factory):
    """A run of two episodes, each of two levels."""
    return demonstrate(recipe(max_turns=2), 2, tmp_path_factory.mktemp("demonstrations") / "run")


@pytest.fixture(scope="session")
def dataset(demonstrations):
    write_dataset([demonstrations], path := demonstrations.path.with_name("dataset.jsonl"))
    return path


@pytest.fixture(scope="session")
def tiny_model(dataset, tmp_path_factory):
    pytest.importorskip("trl", reason="the train extra is not installed")
    text = dataset.read_text().replace("\\n", "\n") + "\n```python\n" * 9
    save_tiny_model(folder := tmp_path_factory.mktemp("model"), text)
    return folder
