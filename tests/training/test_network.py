from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import fricative
from fricative.errors import InputError, UsageError
from fricative.segments import FRICATIVES

torch = pytest.importorskip("torch")

from fricative.training.network import calibration, losses, trainer  # noqa: E402
from fricative.training.network.architecture import NetworkConfig, PhoneNetwork  # noqa: E402
from fricative.training.network.export import to_torch  # noqa: E402
from fricative.training.network.front_end import FEATURE_COUNT  # noqa: E402
from fricative.training.network.history import History  # noqa: E402
from fricative.training.network.recipe import Recipe  # noqa: E402
from fricative.training.network.targets import TargetInventory  # noqa: E402
from fricative.training.network.train import train_network  # noqa: E402

REPOSITORY = Path(__file__).parents[2]
STORED_NETWORK = REPOSITORY / "tests/models/stored/network.model"


@pytest.fixture(autouse=True)
def short_calibration(monkeypatch):
    monkeypatch.setattr(calibration, "BATCH_COUNT", 2)


def test_the_weights_load_back_into_pytorch(network):
    samples = np.random.default_rng(0).normal(size=128 * 100).astype(np.float32)
    samples[0] = 0
    module = to_torch(network)
    with torch.no_grad():
        logits, embedding = module(torch.from_numpy(samples).reshape(-1, 128), History())
    block, delay = network.create_stream(16_000).push(samples), module.shape.delay
    np.testing.assert_allclose(block.embedding, embedding[delay:], atol=2e-3, rtol=1e-3)
    np.testing.assert_allclose(block.probabilities[:, 0], logits.softmax(-1)[delay:, 0], atol=1e-4)


def test_a_stored_network_still_loads_into_pytorch():
    assert to_torch(fricative.load_model(STORED_NETWORK)).stem.shape == (196, 16)


def test_fine_tuning_classifies_other_classes(cli, example, tmp_path):
    model = tmp_path / "stops"
    options = ["--method", "network", "--from", "live", "--classes", "p,s,r", "--steps", "2"]
    assert cli("train", example, *options, "--device", "cpu", "-o", model).status == 0
    assert list(tmp_path.iterdir()) == [model]
    table = fricative.classify(example, model=model)
    assert set(table["label"]) == {"p", "s", "r"}
    assert table["predicted"] == table["label"]


@pytest.mark.parametrize("teacher", ["", "[teacher]\nwidth = 8\ncontext_width = 8"])
def test_a_resumed_run_equals_an_uninterrupted_one(example, tmp_path, monkeypatch, teacher):
    (tmp_path / "tiny.toml").write_text(f"steps = 4\nbatch_size = 4\n{teacher}")
    corpus = fricative.Corpus(example)
    options = {"recipe": tmp_path / "tiny.toml", "checkpoint": tmp_path / "checkpoint"}
    options |= {"classes": FRICATIVES, "start_from": STORED_NETWORK, "device": "cpu"}
    expected = train_network(corpus, **options)

    def interrupt_after_two(batches, *_):
        yield from islice(batches, 2)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", -1)
        patch.setattr(trainer, "track_progress", interrupt_after_two)
        train_network(corpus, **options)
    for change in ({"seed": 1}, {"classes": ("sh", "s", "f", "th")}, {"start_from": expected}):
        with pytest.raises(InputError, match="written by a run with other"):
            train_network(corpus, **options | change)
    totals = []
    monkeypatch.setattr(trainer, "track_progress", lambda items, _, n: totals.append(n) or items)
    resumed = train_network(corpus, **options)
    assert totals == [2]
    assert torch.equal(to_torch(resumed).stem, to_torch(expected).stem)


def test_distillation_moves_the_student_towards_the_teacher_only():
    student = torch.zeros(1, 1, 2, requires_grad=True)
    teacher = (
        losses.DISTILLATION_TEMPERATURE * torch.tensor([[[3.0, 1.0]]]).log()
    ).requires_grad_()
    losses.compute_distillation_loss([student], [teacher]).backward()
    scale = losses.DISTILLATION_WEIGHT / losses.DISTILLATION_TEMPERATURE
    assert student.grad.flatten().tolist() == pytest.approx([-0.25 * scale, 0.25 * scale])
    assert teacher.grad is None


def test_a_teacher_with_more_look_ahead_leaves_the_frames_of_the_student_aligned():
    recipe = Recipe(network=NetworkConfig(8, (-1,), 8, (), ()), teacher=NetworkConfig(width=8))
    inventory = TargetInventory.from_counts(FRICATIVES, {})
    network = PhoneNetwork(recipe.network, len(inventory.phones))
    runner = trainer.Trainer(network, inventory, recipe, torch.device("cpu"))
    features = torch.zeros(64, 1, FEATURE_COUNT)
    features[10] = 1
    (logits,) = runner._classify_features(network, [features])
    assert len(logits) == 64 - recipe.teacher.delay
    assert logits.any(-1).flatten().tolist().index(True) == 10 - recipe.network.delay


def test_an_unusable_device_is_refused(example):
    with pytest.raises(UsageError, match="`device` is 'abacus'"):
        train_network(fricative.Corpus(example), classes=FRICATIVES, device="abacus")


@pytest.mark.parametrize(
    "text",
    [
        "stepz = 1",
        "steps = 'many'",
        "[shape]\nwidth = 0",
        "steps =",
        "sources = 1",
        "[teacher]\ncontext = []",
    ],
)
def test_an_invalid_recipe_is_refused_by_name(tmp_path, text):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=r"bad\.toml"):
        Recipe().merge_file(tmp_path / "bad.toml")


def test_a_recipe_inherits_from_its_base():
    recipe = Recipe().merge_file(REPOSITORY / "recipes/live.toml")
    assert recipe.network.delay == 1
    assert "th" in recipe.sources["speechocean"].unreliable_phones


def test_offsets_replace_the_sampled_priors_by_the_target_priors():
    inventory = TargetInventory.from_counts(("s", "f"), {})
    sampled, natural = np.zeros((2, len(inventory.phones)), int)
    sampled[:2], natural[:2] = (49, 49), (89, 9)  # one is added to every count
    offsets = calibration.compute_prior_offsets(inventory, sampled, natural)
    assert np.exp([offsets["s"], offsets["f"]]) == pytest.approx([0.7 / 0.5, 0.3 / 0.5], abs=1e-3)
