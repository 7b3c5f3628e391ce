"""The effects on synthetic signals, with scripted model outputs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import fricative
from fricative.effects.deessing import DeEssing
from fricative.effects.hearing_loss import HearingLossSimulator
from fricative.effects.limiter import Limiter, compute_peak
from fricative.effects.lowering import FrequencyCompression, SelectiveLowering

SAMPLE_RATE = 16_000
SPAN = (0.4, 0.6)
MIDDLE = slice(7000, 9000)
DEESS = DeEssing(7, 4000)


def make_tone(frequency_hz, sample_rate=SAMPLE_RATE, level=0.1):
    return level * np.sin(2 * np.pi * frequency_hz * np.arange(sample_rate) / sample_rate)


def make_noise(level):
    sos = signal.butter(8, 2500, "highpass", fs=SAMPLE_RATE, output="sos")
    noise = signal.sosfilt(sos, np.random.default_rng(0).standard_normal(SAMPLE_RATE))
    return level * noise / noise.std()


def make_syllable(noise_level, vowel_level=0.1):
    """High-pass noise between two vowels. The levels are RMS."""
    times = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    is_noise = (times >= SPAN[0]) & (times < SPAN[1])
    return np.where(is_noise, make_noise(noise_level), make_tone(500, level=vowel_level * 2**0.5))


def compute_level_db(samples):
    return 10 * np.log10(np.mean(samples**2))


@pytest.mark.parametrize("sample_rate", [16_000, 44_100, 96_000])
@pytest.mark.parametrize(
    ("frequency_hz", "amount", "cut"), [(6000, 7, 7), (4300, 12, 12), (1500, 7, 0)]
)
def test_deess_cuts_the_high_band_by_the_amount_and_in_phase(
    apply_scripted, sample_rate, frequency_hz, amount, cut
):
    samples, middle = (
        make_tone(frequency_hz, sample_rate),
        slice(int(0.45 * sample_rate), int(0.55 * sample_rate)),
    )
    output = apply_scripted(DeEssing(amount, 4000), samples, sample_rate, (*SPAN, "s"))
    np.testing.assert_allclose(output[middle], samples[middle] * 10 ** (-cut / 20), atol=5e-4)


@pytest.mark.parametrize("phone", ["s", "sh", "z", "zh", "ch", "jh", "f", "th", "v", "none"])
def test_deess_changes_only_sibilants(apply_scripted, phone):
    is_changed = (
        apply_scripted(DEESS, make_noise(0.1), SAMPLE_RATE, (*SPAN, phone)) != make_noise(0.1)
    ).any()
    assert is_changed == (phone not in ("f", "th", "v", "none"))


@pytest.mark.parametrize("effect", [DEESS, SelectiveLowering(2000)])
def test_samples_outside_the_fricative_are_bit_identical(apply_scripted, effect):
    start, end = 0.424, 0.576  # too short for `deess` to hold its cut in the steady noise
    changed = np.flatnonzero(
        apply_scripted(effect, make_noise(0.1), SAMPLE_RATE, (start, end, "s")) != make_noise(0.1)
    )
    assert start * SAMPLE_RATE <= changed[0] < changed[-1] <= end * SAMPLE_RATE
    assert (changed[0] + changed[-1]) / 2 == pytest.approx(SAMPLE_RATE / 2, abs=1)


def test_step_in_probability_causes_no_click(apply_scripted):
    output = apply_scripted(DeEssing(40, 4000), make_tone(6000), SAMPLE_RATE, (*SPAN, "s"))
    sos = signal.butter(8, 4000, fs=SAMPLE_RATE, output="sos")
    # A hard switch would put a fifth of the tone's amplitude below 4 kHz.
    assert abs(signal.sosfiltfilt(sos, output)[1000:-1000]).max() < 0.1 / 1000


@pytest.mark.parametrize("cutoff", [750, 1000, 2000, 4000])
def test_each_class_has_a_separate_band_below_the_cutoff(apply_scripted, cutoff):
    samples, centroids = make_syllable(0.02), []
    for phone in ("f", "th", "sh", "s"):
        shifted = (
            apply_scripted(SelectiveLowering(cutoff), samples, SAMPLE_RATE, (*SPAN, phone))
            - samples
        )
        frequency_hz, power = signal.periodogram(shifted, SAMPLE_RATE)
        assert power[frequency_hz < cutoff].sum() > 0.9 * power.sum()
        centroids.append(np.average(frequency_hz, weights=power))
    assert np.diff(centroids).min() > cutoff / 8


def test_shifted_band_follows_the_envelope(apply_scripted):
    steady, falling = make_syllable(0.01), make_syllable(0.01)
    falling[8000:9600] /= 4
    steady_output, falling_output = (
        apply_scripted(SelectiveLowering(2000), x, SAMPLE_RATE, (*SPAN, "sh")) - x
        for x in (steady, falling)
    )
    for part, drop in [(slice(6800, 7800), 0), (slice(8200, 9200), 12)]:
        assert compute_level_db(steady_output[part]) - compute_level_db(
            falling_output[part]
        ) == pytest.approx(drop, abs=0.5)


@pytest.mark.parametrize("phone", ["s", "f"])
@pytest.mark.parametrize("vowel_level", [0.001, 0.03])
def test_shifted_band_stays_below_the_speech_level(apply_scripted, phone, vowel_level):
    samples = make_syllable(0.1, vowel_level)
    shifted = (
        apply_scripted(SelectiveLowering(2000), samples, SAMPLE_RATE, (*SPAN, phone)) - samples
    )
    assert vowel_level / 4 < shifted[MIDDLE].std() < vowel_level


def test_isolated_fricative_is_capped_at_its_input_level(apply_scripted):
    shifted = apply_scripted(
        SelectiveLowering(2000), make_noise(0.05), SAMPLE_RATE, (0, 1, "f")
    ) - make_noise(0.05)
    assert 0.05 / 4 < shifted.std() < 0.05


def test_misclassified_vowel_is_not_lowered(apply_scripted):
    vowel = make_tone(500) + make_noise(0.003)
    assert (
        apply_scripted(SelectiveLowering(2000), vowel, SAMPLE_RATE, (*SPAN, "f")) == vowel
    ).all()


@pytest.mark.parametrize("effect", [DEESS, SelectiveLowering(2000), FrequencyCompression(2000)])
def test_every_channel_gets_the_same_gain(apply_scripted, effect):
    gains = np.array([1, -0.25, 0])
    output = apply_scripted(effect, make_syllable(0.1)[:, None] * gains, SAMPLE_RATE, (*SPAN, "s"))
    np.testing.assert_allclose(output, output[:, :1] * gains, atol=1e-12)


@pytest.mark.parametrize(("frequency_hz", "expected"), [(500, 500), (2000, 1260), (4000, 1587)])
def test_compression_follows_its_power_law(apply_scripted, frequency_hz, expected):
    # With the knee at 1 kHz, 8 kHz goes to 2 kHz: the power is a third.
    output = apply_scripted(FrequencyCompression(2000), make_tone(frequency_hz), SAMPLE_RATE)
    bins, power = signal.periodogram(output, SAMPLE_RATE)
    assert np.average(bins, weights=power) == pytest.approx(expected, abs=130)
    assert compute_level_db(output) == pytest.approx(
        compute_level_db(make_tone(frequency_hz)), abs=3.5
    )


@pytest.mark.parametrize("effect", [DEESS, SelectiveLowering(2000), FrequencyCompression(2000)])
def test_a_recording_at_full_scale_is_processed_and_not_clipped(apply_scripted, effect):
    samples = np.clip(make_syllable(0.8, 0.7), -1, 1)
    output = apply_scripted(effect, samples, SAMPLE_RATE, (*SPAN, "s"))
    assert (abs(output) <= np.maximum(abs(samples), 0.9901)).all()
    assert compute_level_db((output - samples)[MIDDLE]) > -15


@given(st.lists(st.tuples(st.integers(0, 1999), st.floats(1, 50)), min_size=1, max_size=8))
def test_limiter_enforces_the_ceiling_with_a_continuous_gain(peaks):
    quiet = np.full((2000, 1), 0.5)
    loud = quiet.copy()
    for index, height in peaks:
        loud[index] = height
    limiter = Limiter(SAMPLE_RATE, 1)
    limiter.register_input(quiet, compute_peak(quiet))
    output = np.concatenate([limiter.push(loud), limiter.finish()])
    assert output.max() <= 0.9901
    assert abs(np.diff(output / loud, axis=0)).max() <= 1 / limiter.delay


@pytest.mark.parametrize(("sample_rate", "cutoff"), [(16_000, 2000), (44_100, 750), (48_000, 6000)])
def test_the_loss_is_flat_to_the_cutoff_and_60_db_down_200_hz_above(sample_rate, cutoff):
    impulse = np.zeros((sample_rate, 1))
    impulse[sample_rate // 2] = 1
    loss = HearingLossSimulator(cutoff, sample_rate, 1, signal_power=0)
    output = np.concatenate([loss.push(impulse), loss.finish()])[:, 0]
    response = abs(np.fft.rfft(output))
    assert (len(output), output.argmax()) == (sample_rate, sample_rate // 2)
    np.testing.assert_allclose(response[:cutoff], 1, atol=0.002)
    assert response[cutoff + 200 :].max() < 1e-3


@pytest.mark.parametrize("is_stream", [False, True])
def test_the_loss_adds_white_noise_30_db_below_the_input(is_stream):
    samples, settings = make_noise(0.1) + make_tone(500), {"method": "none", "simulate_loss": True}
    stream = fricative.Lowerer(SAMPLE_RATE, **settings)
    stream_output = np.concatenate([stream.push(samples), stream.finish()])
    output = stream_output if is_stream else fricative.lower((samples, SAMPLE_RATE), **settings)
    frequency_hz, density = signal.welch(output, SAMPLE_RATE)
    for band in ((frequency_hz > 3000) & (frequency_hz < 5000), frequency_hz > 5000):
        level = 10 * np.log10(density[band].mean() * SAMPLE_RATE / 2)
        assert level == pytest.approx(compute_level_db(samples) - 30, abs=0.5)
