import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import fricative
from fricative.effects.linking import compute_window_powers, get_window_length, split_groups

SAMPLE_RATE = 16_000


@pytest.fixture(scope="module")
def interview(load_example):
    """Two microphones with crosstalk at -20 dB, and speech that partly overlaps."""
    speech, silence = load_example(SAMPLE_RATE), np.zeros(2 * SAMPLE_RATE, np.float32)
    first, second = np.concatenate([speech, silence]), np.concatenate([silence, speech])
    return np.stack([first + 0.1 * second, second + 0.1 * first], axis=1)


def make_timecode(length):
    """Biphase-mark code at 2,000 bits a second, as in LTC."""
    transitions = np.ones((length // 8 + 1, 2), int)
    transitions[:, 1] = np.random.default_rng(0).integers(0, 2, len(transitions))
    return 0.6 * (transitions.cumsum() % 2 - 0.5).repeat(4)[:length]


def find_groups(frames):
    powers = compute_window_powers(frames, get_window_length(SAMPLE_RATE))
    return split_groups([tuple(range(frames.shape[1]))], powers)


def process_chunks(stream, frames, chunk_size):
    chunks = np.split(frames, range(chunk_size, len(frames), chunk_size))
    return np.concatenate([*map(stream.push, chunks), stream.finish()])


def test_each_speaker_is_processed_as_if_alone(interview):
    output = fricative.deess((interview, SAMPLE_RATE))
    for index in (0, 1):
        expected = fricative.deess((interview[:, index], SAMPLE_RATE))
        np.testing.assert_array_equal(output[:, index], expected)


@pytest.mark.parametrize("options", [{"link": "all"}, {"channel": 1}])
def test_options_link_separate_speakers(interview, options):
    is_changed = fricative.deess((interview, SAMPLE_RATE), removed=True, **options) != 0
    assert np.mean(is_changed[:, 0] != is_changed[:, 1]) < 0.001


@given(st.floats(0.03, 1), st.integers(0, 48), st.integers(0, 2**32 - 1))
def test_reverberant_stereo_image_stays_linked(load_example, gain, delay, seed):
    responses = np.random.default_rng(seed).normal(0, 0.04, (2, 4000)) * np.geomspace(1, 0.01, 4000)
    responses[0, 0] = responses[1, delay] = 1
    left, right = signal.fftconvolve(load_example(SAMPLE_RATE)[None], responses)
    assert find_groups(np.stack([left, gain * right], axis=1)) == [(0, 1)]


def test_stereo_pair_speaker_and_timecode_are_three_tracks(interview):
    first, second = interview.T
    frames = np.stack([first, make_timecode(len(first)), 0.7 * first, second], axis=1)
    assert find_groups(frames) == [(0, 2), (1,), (3,)]


def test_stream_unlinks_tracks_identically_for_any_chunk_size(interview):
    hum = 0.1 * np.sin(2 * np.pi * 110 * np.arange(len(interview)) / SAMPLE_RATE)
    frames = np.stack([interview[:, 1], hum], axis=1)
    streams = (fricative.DeEsser(SAMPLE_RATE, removed=True) for _ in range(2))
    removed, other = map(process_chunks, streams, [frames] * 2, (333, 10**6), strict=True)
    np.testing.assert_array_equal(removed, other)
    assert removed.shape == frames.shape
    assert removed[3 * SAMPLE_RATE :].any(axis=0).tolist() == [True, False]


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize(("dtype", "scale", "tolerance"), [("f4", 1, 1e-7), ("i2", 2**15, 1)])
def test_output_plus_removed_equals_input(interview, adaptive, dtype, scale, tolerance):
    source = (interview * scale).astype(dtype), SAMPLE_RATE
    output, removed = (fricative.deess(source, adaptive=adaptive, removed=x) for x in (False, True))
    assert abs(removed).max() > 0.01 * scale
    np.testing.assert_allclose(output.astype(float) + removed, source[0], rtol=0, atol=tolerance)


@pytest.mark.filterwarnings("ignore:.*NaN or infinite")
@pytest.mark.parametrize(("model", "link"), [("default", "none"), ("live", "all")])
def test_running_the_model_on_batches_changes_no_sample(load_example, models, model, link):
    sentences = np.tile(load_example(48_000), 20)  # two batches of several blocks
    samples = np.column_stack([sentences, 0.5 * np.roll(sentences, 50_000)])
    samples[700_000, 0] = np.nan
    batched, sequential = (
        fricative.deess((samples, 48_000), model=models[model], link=link, jobs=jobs)
        for jobs in (2, 1)
    )
    np.testing.assert_array_equal(batched, sequential)
