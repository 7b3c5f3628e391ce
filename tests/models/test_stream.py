import numpy as np
import pytest
import soxr

import fricative
from fricative.models.network.resampling import PolyphaseResampler


def resample_speech(speech, rate):
    return soxr.resample(speech.samples, speech.sample_rate, rate)


def stream_probabilities(network, samples, rate, chunk_size):
    stream = network.create_stream(rate)
    blocks = [
        stream.push(samples[start : start + chunk_size])
        for start in range(0, len(samples), chunk_size)
    ]
    return np.concatenate([block.probabilities for block in [*blocks, stream.finish()]])


def spot_chunks(network, samples, rate, chunk_size):
    spotter = fricative.Spotter(rate, model=network)
    chunks = (samples[start : start + chunk_size] for start in range(0, len(samples), chunk_size))
    return [segment for chunk in chunks for segment in spotter.push(chunk)] + spotter.finish()


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
def test_any_chunk_size_gives_the_segments_of_the_whole_file(network, speech, rate):
    samples = resample_speech(speech, rate)
    expected = spot_chunks(network, samples, rate, 1_000_000)
    assert len(expected) >= 3
    for chunk_size in (127, 128, 129, 5000):
        assert spot_chunks(network, samples, rate, chunk_size) == expected
    table = fricative.spot((samples, rate), model=network)
    assert [(r.start, r.end, r.predicted) for r in table] == [
        (*s[:2], s.predicted) for s in expected
    ]


def test_one_sample_at_a_time(network, speech):
    samples = speech.samples[:12_000]
    rate = speech.sample_rate
    assert (
        spot_chunks(network, samples, rate, 1) == spot_chunks(network, samples, rate, 12_000) != []
    )


@pytest.mark.parametrize("length", [0, 1, 4000])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_finish_with_the_last_samples_equals_push_and_finish(network, speech, length, rate):
    samples = speech.samples[2000 : 2000 + length]
    block = network.create_stream(rate).finish(samples)
    expected = stream_probabilities(network, samples, rate, 5000)
    np.testing.assert_allclose(block.probabilities, expected, atol=1e-6)


def test_threads_match_a_sequential_pass(network, speech):
    samples = np.tile(resample_speech(speech, 16_000), 15)
    threaded, sequential = (
        stream_probabilities(network, samples, 16_000, chunk_size)
        for chunk_size in (len(samples), 50_000)
    )
    np.testing.assert_allclose(threaded, sequential, atol=1e-6)


@pytest.mark.parametrize("length", [0, 1, 127, 128, 129, 4000])
@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_the_frames_cover_the_signal_and_each_sums_to_one(network, length, rate):
    probabilities = stream_probabilities(
        network, np.random.default_rng(0).normal(size=length), rate, 100
    )
    assert len(probabilities) == np.ceil(length / rate / 0.008)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (30_000, 0), (1, 0.3), (-1, 0)])
def test_level_polarity_and_offset_change_nothing(network, speech, gain, offset):
    samples = resample_speech(speech, 16_000)
    changed = stream_probabilities(network, samples * gain + offset, 16_000, 10**6)
    np.testing.assert_allclose(
        changed, stream_probabilities(network, samples, 16_000, 10**6), atol=0.01
    )


def test_no_frame_depends_on_samples_beyond_the_look_ahead(network, speech):
    samples = resample_speech(speech, 16_000)
    changed = samples.copy()
    changed[128 * 101 :] = 0
    before, after = (
        stream_probabilities(network, each, 16_000, 10**6) for each in (samples, changed)
    )
    first_changed = np.flatnonzero((before != after).any(axis=1))[0]
    assert 101 - network.look_ahead_frames <= first_changed <= 101


def test_live_looks_eight_milliseconds_ahead():
    assert fricative.load_model("live").look_ahead_frames == 1


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
def test_a_live_frame_completes_at_the_required_sample_count(rate):
    stream = fricative.load_model("live").create_stream(rate)
    assert not len(stream.push(np.ones(stream.count_required_samples(0) - 1)).probabilities)
    assert len(stream.push(np.ones(1)).probabilities) == 1


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 44_100, 44_101, 48_000, 96_000])
def test_the_polyphase_resampler_gives_a_sine_its_exact_values(rate):
    frequency_hz = 0.42 * min(rate, 16_000)
    sine = np.sin(2 * np.pi * frequency_hz * np.arange(rate // 4) / rate).astype(np.float32)
    output = PolyphaseResampler(rate).resample_chunk(sine)
    expected = np.sin(2 * np.pi * frequency_hz * np.arange(len(output)) / 16_000)
    np.testing.assert_allclose(output[100:], expected[100:], atol=0.005)


def test_the_polyphase_resampler_lets_nothing_alias_into_the_band():
    sine = np.sin(2 * np.pi * 8650 * np.arange(12_000) / 48_000).astype(np.float32)
    assert np.abs(PolyphaseResampler(48_000).resample_chunk(sine)[100:]).max() < 10 ** (-65 / 20)


def test_a_long_recording_gives_the_same_in_blocks(network, example, monkeypatch):
    def compute_rows():
        spotted = fricative.spot(example, model=network)
        return spotted.rows + fricative.classify(example, model=network).rows

    expected = compute_rows()
    monkeypatch.setattr("fricative.models.network.model.MAX_BLOCK_SIZE", 3000)
    assert compute_rows() == expected
