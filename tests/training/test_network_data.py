import pickle

import numpy as np
import pytest
from scipy.signal import lfilter, welch

torch = pytest.importorskip("torch")

from fricative.segments import Segment  # noqa: E402
from fricative.training.network import synthesis  # noqa: E402
from fricative.training.network.augmentation import Augmenter, extract_windows  # noqa: E402
from fricative.training.network.batches import CROP_LENGTH  # noqa: E402
from fricative.training.network.boundaries import snap_boundaries  # noqa: E402
from fricative.training.network.crops import CropKind  # noqa: E402
from fricative.training.network.fitting import create_dataset  # noqa: E402
from fricative.training.network.labelling import label_samples  # noqa: E402
from fricative.training.network.recipe import Recipe  # noqa: E402
from fricative.training.network.store import LabelledAudio, write_store  # noqa: E402
from fricative.training.network.targets import TargetInventory  # noqa: E402

TONES_HZ = {"s": 6000, "sh": 3000, "other": 500}
INVENTORY = TargetInventory.from_counts(("s", "sh"), {})


@pytest.fixture(scope="module")
def audio():
    """Each phone is a tone of its own frequency."""
    labels = np.array(["other", "s", "other", "sh", "other", "s"], object)
    lengths = np.array([1700, 1500, 1900, 2100, 1300, 1600])
    frequencies_hz = np.repeat([TONES_HZ[label] for label in labels], lengths)
    samples = (20_000 * np.sin(2 * np.pi * frequencies_hz.cumsum() / 16_000)).astype(np.int16)
    return LabelledAudio(samples, np.append(0, lengths.cumsum()), labels, labels == "other", "a")


def test_a_store_returns_what_was_written(audio, tmp_path):
    recordings = [audio, audio._replace(samples=-audio.samples), audio._replace(speaker="b")]
    store = pickle.loads(pickle.dumps(write_store(tmp_path, recordings)))
    assert (store.speakers, store.count_labels([0])["s"]) == (["a", "b"], 4)
    for index, expected in enumerate(recordings):
        np.testing.assert_equal(tuple(store.read_recording(index)), tuple(expected))


@pytest.mark.parametrize("seed", range(3))
def test_targets_follow_the_samples_through_every_edit(audio, tmp_path, seed):
    recipe = Recipe(word_list_fraction=0.3, sustained_fraction=0.1, splice_fraction=0.3)
    store = write_store(tmp_path, [audio])
    batch = create_dataset(store, [0], None, INVENTORY, recipe, seed)[0]
    assert {CropKind.SPEECH, CropKind.WORD_LIST} <= set(batch.kinds.tolist())
    spectra = [torch.fft.rfft(group.float()) for group in batch.speed_groups]
    samples = torch.cat([torch.fft.irfft(spectrum, 384 * 128) for spectrum in spectra])
    for excerpts, phone_indices, tokens in batch.excerpt_batches:
        windows = extract_windows(samples, excerpts, len(phone_indices) + 1)
        peaks_hz = torch.fft.rfft(windows.diff(), 256).abs().argmax(-1) * 62.5
        assert len(tokens)
        for excerpt_index, phone_index, start, stop in tokens.tolist():
            centre = (start + stop) // 2
            assert phone_indices[centre, excerpt_index, 0] == phone_index
            ratio = peaks_hz[centre, excerpt_index] / TONES_HZ[INVENTORY.phones[phone_index]]
            assert 0.8 < ratio < 1.35


def test_resynthesised_noise_has_the_spectrum_of_its_source():
    rng = np.random.default_rng(0)
    source = lfilter([1, -0.7], [1], rng.standard_normal(3000)).astype(np.float32)
    noise = synthesis.synthesize_noise(synthesis.estimate_magnitudes(source), 30_000, rng)
    frequencies, density = welch(noise, nperseg=16, return_onesided=False, detrend=False)
    expected = np.abs(1 - 0.7 * np.exp(-2j * np.pi * frequencies)) ** 2
    assert np.abs(10 * np.log10(density / expected)).max() < 2


@pytest.mark.parametrize("error", [-300, 0, 250])
def test_a_boundary_snaps_to_the_change_from_tone_to_noise(error):
    rng = np.random.default_rng(0)
    tone = np.sin(2 * np.pi * 300 * np.arange(3000) / 16_000) + rng.normal(0, 1e-3, 3000)
    samples = np.concatenate([tone, np.diff(rng.normal(0, 0.02, 3001))])
    phones = [Segment(0, (3000 + error) / 16_000, "aa"), Segment((3000 + error) / 16_000, 1, "s")]
    snapped = snap_boundaries(label_samples(samples, phones))
    assert abs(snapped[1] - 3000) <= 64


def test_other_languages_sibilants_count_towards_the_nearest_output():
    inventory = TargetInventory.from_counts(("s", "sh", "ɕ"), dict.fromkeys(["ʂ", "ts", "x"], 99))
    outputs = dict(
        zip(inventory.phones, np.take(inventory.outputs, inventory.output_indices), strict=True)
    )
    assert [outputs[name] for name in ("ʂ", "ɕ", "ts", "x")] == ["sh", "ɕ", "ch", "other"]
    assert inventory.subclasses == {"ʂ": "sh"}


def test_a_telephone_band_has_mirror_images_and_no_trace_of_the_high_band():
    spectra = torch.zeros(64, CROP_LENGTH // 2 + 1, dtype=torch.complex64)
    indices = {hz: hz * CROP_LENGTH // 16_000 for hz in (1000, 2000, 6000, 7000)}
    spectra[:, [indices[1000], indices[6000]]] = 1
    torch.manual_seed(0)
    magnitudes = Augmenter(torch.device("cpu"), telephone_fraction=1)._limit_band(spectra).abs()
    assert not magnitudes[:, [indices[2000], indices[6000]]].any()
    image_db = 20 * (magnitudes[:, indices[7000]] / magnitudes[:, indices[1000]]).log10()
    assert -110 <= image_db.min() < image_db.max() <= -45
