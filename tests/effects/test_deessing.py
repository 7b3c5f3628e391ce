"""The depth of the cut, and adaptive reduction, with scripted model outputs."""

import numpy as np
import pytest
from scipy import signal

import fricative
from fricative.effects.deessing import DeEssing
from fricative.errors import UsageError

SAMPLE_RATE = 48_000


def make_band_noise(low_hz, high_hz, level_db, seconds):
    sos = signal.butter(8, [low_hz, high_hz], "bandpass", fs=SAMPLE_RATE, output="sos")
    noise = signal.sosfilt(sos, np.random.default_rng(0).normal(size=round(seconds * SAMPLE_RATE)))
    return 10 ** (level_db / 20) * noise / noise.std()


def make_syllable(sibilant):
    """`sibilant` from 0.4 s, between two vowels of -20 dB."""
    vowel = 0.1 * 2**0.5 * np.sin(2 * np.pi * 500 * np.arange(19_200) / SAMPLE_RATE)
    return np.concatenate([vowel, sibilant, vowel])


def measure_level_db(samples, start, end):
    return 20 * np.log10(samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)].std())


@pytest.mark.parametrize("amount", [3, 7, 20, 40])
def test_cut_equals_the_amount(apply_scripted, amount):
    samples = make_syllable(make_band_noise(5000, 9000, -20, 0.2))
    output = apply_scripted(DeEssing(amount), samples, SAMPLE_RATE, (0.4, 0.6, "s"))
    assert measure_level_db(output, 0.45, 0.55) == pytest.approx(-20 - amount, abs=0.2)


@pytest.mark.parametrize("band_hz", [(2500, 4000), (5000, 8000), (9000, 13_000)])
@pytest.mark.parametrize(
    ("level_db", "expected_db"), [(-40, -40), (-26, -32), (-18, -32), (-6, -26)]
)
def test_adaptive_cut_reaches_the_threshold_within_its_limit(
    apply_scripted, band_hz, level_db, expected_db
):
    samples = make_syllable(make_band_noise(*band_hz, level_db, 0.2))
    output = apply_scripted(DeEssing(adaptive=True), samples, SAMPLE_RATE, (0.4, 0.6, "s"))
    assert measure_level_db(output, 0.45, 0.55) == pytest.approx(expected_db, abs=1)


def test_adaptive_cut_spares_sound_below_a_high_sibilant(apply_scripted):
    tone = 0.005 * np.sin(2 * np.pi * 4500 * np.arange(9600) / SAMPLE_RATE)
    samples = make_syllable(make_band_noise(9000, 13_000, -15, 0.2) + tone)
    output = apply_scripted(DeEssing(adaptive=True), samples, SAMPLE_RATE, (0.4, 0.6, "s"))
    assert output[19_200:28_800] @ tone / (tone @ tone) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("effect", "has_voice", "cut_db"),
    [
        (DeEssing(), True, 7),
        (DeEssing(), False, 7),
        (DeEssing(adaptive=True), True, 12),
        (DeEssing(adaptive=True), False, 7),
    ],
)
def test_held_sibilant_is_cut_throughout(apply_scripted, effect, has_voice, cut_db):
    samples = make_syllable(make_band_noise(5000, 9000, -20, 2.5))
    span = (0.4, 2.9, "s") if has_voice else (0, 3.3, "s")
    output = apply_scripted(effect, samples, SAMPLE_RATE, span)
    levels_db = [
        measure_level_db(output, start, start + 0.1) for start in np.arange(0.45, 2.75, 0.1)
    ]
    assert levels_db == pytest.approx([-20 - cut_db] * len(levels_db), abs=1)


@pytest.mark.parametrize(
    ("amount", "tail_db", "cut_db"), [(7, -4, 7), (7, -10, 3), (7, -20, 0), (30, -20, 16)]
)
def test_cut_shrinks_beside_a_louder_part(apply_scripted, amount, tail_db, cut_db):
    times = np.arange(9600) / SAMPLE_RATE
    levels_db = np.where(times < 0.14, -20, -20 + tail_db)
    samples = make_syllable(2**0.5 * 10 ** (levels_db / 20) * np.sin(2 * np.pi * 7000 * times))
    output = apply_scripted(DeEssing(amount), samples, SAMPLE_RATE, (0.4, 0.6, "s"))
    assert measure_level_db(output, 0.45, 0.52) == pytest.approx(-20 - amount, abs=0.1)
    assert measure_level_db(output, 0.55, 0.57) == pytest.approx(-20 + tail_db - cut_db, abs=0.1)


@pytest.mark.parametrize(
    ("detected_seconds", "level_db", "output_name", "time", "cut_db"),
    [
        (0.3, -20, "none", 2, 7),
        (0.3, -23, "none", 2, 7),
        (0.3, -30, "none", 1, 0),
        (0.3, -20, "other", 1, 0),
        (0.3, -20, "none", 6, 0),
        (0.1, -20, "none", 1, 0),
    ],
)
def test_cut_is_held_while_a_long_sibilant_keeps_its_level(
    apply_scripted, detected_seconds, level_db, output_name, time, cut_db
):
    parts = [make_band_noise(5000, 9000, *part) for part in [(-20, 0.4), (level_db, 6)]]
    samples, end = make_syllable(np.concatenate(parts)), 0.4 + detected_seconds
    spans = (0.4, end, "s"), (end, 6.8, output_name)
    output = apply_scripted(DeEssing(), samples, SAMPLE_RATE, *spans)
    assert measure_level_db(output, time, time + 0.2) == pytest.approx(level_db - cut_db, abs=0.5)


def test_hold_does_not_depend_on_the_chunk_size(load_example):
    sentence, hiss = load_example(SAMPLE_RATE), make_band_noise(4500, 9000, -30, 3)
    samples = np.concatenate([sentence[:103_000], hiss, sentence[103_000:]]).astype(np.float32)
    for model in ("default", "live"):
        stream = fricative.DeEsser(SAMPLE_RATE, model=model)
        chunks = [*map(stream.push, np.array_split(samples, 700)), stream.finish()]
        expected = fricative.deess((samples, SAMPLE_RATE), model=model)
        np.testing.assert_array_equal(np.concatenate(chunks), expected)


@pytest.mark.parametrize("phone", ["ʂ", "ɕ"])
def test_other_sibilant_outputs_count_when_present(apply_scripted, phone):
    samples = make_band_noise(5000, 9000, -20, 1)
    output = apply_scripted(DeEssing(), samples, SAMPLE_RATE, (0.4, 0.6, phone))
    assert measure_level_db(output, 0.45, 0.55) == pytest.approx(-27, abs=0.3)


def test_higher_sensitivity_removes_more(load_example):
    source = load_example(16_000), 16_000
    removed = [fricative.deess(source, sensitivity=value, removed=True) for value in (0, 0.5, 1)]
    assert (np.diff([np.count_nonzero(each) for each in removed]) > 0).all()


@pytest.mark.parametrize("options", [{"sensitivity": 2}, {"threshold": -6}, {"link": "some"}])
def test_invalid_setting_names_its_parameter(options):
    with pytest.raises(UsageError, match=f"`{next(iter(options))}`"):
        fricative.DeEsser(16_000, **options)
