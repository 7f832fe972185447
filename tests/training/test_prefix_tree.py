import pytest

from tests.training.support import recipe

pytestmark = pytest.mark.train


@pytest.fixture(params=[None, 1], ids=["all layers", "top layer"])
def models(tiny_model, request):
    """The same weights and adapter, with the usual attention and with the tree's."""
    import torch

    from blindplay.training.policy import load_policy

    shared = {"model": str(tiny_model), "lora_layers": request.param}
    pair = [load_policy(recipe(**shared, vllm=plain), None) for plain in (True, False)]
    for model in pair:
        torch.manual_seed(1)
        for weight in trained(model):
            weight.data.normal_(std=0.05)
    return pair


def trained(model):
    return [weight for weight in model.parameters() if weight.requires_grad]


def plain_logprobs(model, ids, temperature):
    """Of each token but the first."""
    logits = model(ids[None]).logits[0, :-1] / temperature
    return logits.log_softmax(-1).gather(1, ids[1:, None])[:, 0]


def test_probabilities_and_gradients_are_those_of_separate_sequences(models):
    import torch

    from blindplay.training.prefix_tree import token_logprobs

    plain, shared = models
    torch.manual_seed(0)
    ids = torch.randint(2, 300, (5, 330))
    ids[1, :200], ids[2], ids[3, 10:] = ids[0, :200], ids[0], ids[0, :-10].clone()
    real = torch.ones_like(ids).bool()
    real[1, 300:] = real[3, :10] = False
    wanted = real & (torch.rand(ids.shape) < 0.3)
    wanted[:, :11] = wanted[4] = False
    weights = torch.randn(ids.shape)

    expected = torch.zeros(ids.shape)
    for row in range(len(ids)):
        expected[row, real[row].nonzero()[1:, 0]] = plain_logprobs(plain, ids[row, real[row]], 0.7)
    token_logprobs(shared, ids[:2, :250], real[:2, :250], wanted[:2, :250])  # to be remembered
    found = token_logprobs(shared, ids, real, wanted, 0.7)
    torch.testing.assert_close(found, expected * wanted, atol=1e-3, rtol=0)
    for logprobs in (found, expected * wanted):
        (logprobs * weights).mean().backward()
    for ours, theirs in zip(trained(shared), trained(plain), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-4, rtol=1e-2)


def test_sampling_follows_the_model_from_turn_to_turn(models, monkeypatch):
    import torch

    from blindplay.training.sampling import TreeSampler

    plain, shared = models
    sample = TreeSampler(shared, end=-1, temperature=0.7, seed=0)
    brief = list(range(2, 200))
    prompts = [brief, brief, [*brief, 7, 8], brief[:50]]
    monkeypatch.setattr("blindplay.training.frozen_layers._MOST_NODES", 10)
    for _ in range(2):
        TreeSampler(shared, -1, 1, 0)([[3, 4]], [1])  # which has the frozen layers forget
        samples = sample(prompts, [3, 9, 5, 1])
        assert [len(each.ids) for each in samples] == [3, 9, 5, 1]
        for prompt, (ids, logprobs) in zip(prompts, samples, strict=True):
            expected = plain_logprobs(plain, torch.tensor(prompt + ids), 0.7)[-len(ids) :]
            assert logprobs == pytest.approx(expected.tolist(), abs=1e-3)
        prompts = [[*prompt, *each.ids, 5] for prompt, each in zip(prompts, samples, strict=True)]
