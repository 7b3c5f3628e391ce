"""Finds the widest band that a recording supports, if possible without decoding all of it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative.audio.bandwidth import MIN_WIDEBAND_HZ, may_have_mirror_image
from fricative.audio.reader import AudioReader
from fricative.audio.signal_defects import find_signal_defect
from fricative.measurement.band import Band
from fricative.segments import Segment

WINDOW_SECONDS = 0.02
CONTEXT_WINDOW_COUNT = 24
BANDWIDTH_TOLERANCE_HZ = 260  # The resolution of the bandwidth estimate.
MIN_FREQUENCY_HZ = 1000
STRIP_HZ = 500
# The noise floor is the weakest range of this width. A narrower one would be too low by chance.
FLOOR_HZ = 1500
# Power ratios. A strip of stationary noise almost never rises 10 dB above the floor.
MIN_RATIO_TO_FLOOR = 10.0
MIN_RATIO_TO_PEAK = 1e-4
MIN_CUTOFF_RATIO = 1e4  # Unfiltered speech falls much less from one step to the next.


def find_supported_band(
    audio: AudioReader, bands: Sequence[Band], token: Segment, excerpts: Sequence[FloatArray]
) -> Band | None:
    """Return the first of `bands` that `audio` fills, and warn if it is narrow-band.

    `excerpts` are usable parts of some tokens, of which `token` is the first.
    """
    rate, size = audio.sample_rate, round(WINDOW_SECONDS * audio.sample_rate)
    windows = [part[(len(part) - size) // 2 :][:size] for part in excerpts if len(part) >= size]
    if bands and (
        band := _infer_band(windows, bands, rate)
        or _infer_band(_read_context_windows(audio, token, size), bands, rate)
    ):
        return band
    max_hz = audio.bandwidth_hz + BANDWIDTH_TOLERANCE_HZ
    return next((band for band in bands if band.high <= max_hz), None)


def _read_context_windows(audio: AudioReader, token: Segment, size: int) -> list[FloatArray]:
    """Read windows that cover the neighbouring phones, whose quiet parts show the noise floor."""
    midpoint = round((token.start + token.end) / 2 * audio.sample_rate)
    first = max(midpoint - size * CONTEXT_WINDOW_COUNT // 2, 0)
    count = min(CONTEXT_WINDOW_COUNT, (audio.sample_count - first) // size)
    windows = audio.read(first, first + count * size).reshape(count, size)
    return [window for window in windows if not find_signal_defect(window)]


def _infer_band(windows: list[FloatArray], bands: Sequence[Band], sample_rate: int) -> Band | None:
    """Return the widest band that `windows` fill, or None if they are inconclusive.

    A band other than the first needs a steep drop above it, as after a low-pass filter.
    """
    if not windows:
        return None
    frames = np.array(windows)
    squares = np.square(np.fft.rfft(frames * _build_taper(frames.shape[1])).view(float))
    level_above = 0.0
    # The lowest step is too close to the next for a drop between them to be conclusive.
    for band in bands[:-1] or bands:
        if (limit_hz := max(band.high, MIN_WIDEBAND_HZ)) > sample_rate / 2:
            break
        # A row at a time, since BLAS would wake its threads for the whole product.
        power = np.vecmat(squares, _build_averages(frames.shape[1], limit_hz, sample_rate)).tolist()
        floor = MIN_RATIO_TO_FLOOR * min(map(min, (row[1:] for row in power)))
        levels = [
            row[0] if row[0] > max(floor, MIN_RATIO_TO_PEAK * max(row)) else 0 for row in power
        ]
        if any(levels):
            is_limit = max(levels) > MIN_CUTOFF_RATIO * level_above
            return band if is_limit and not may_have_mirror_image(frames, sample_rate) else None
        level_above = max(row[0] for row in power)
    return None


_build_taper = lru_cache(maxsize=8)(np.blackman)


@lru_cache(maxsize=32)
def _build_averages(length: int, limit_hz: float, sample_rate: int) -> FloatArray:
    """Return a matrix that averages power in the strip below `limit_hz` and each floor range."""
    offsets_hz = limit_hz - np.fft.rfftfreq(length, 1 / sample_rate).repeat(2)[:, None]
    starts_hz = np.arange(0, limit_hz - MIN_FREQUENCY_HZ - FLOOR_HZ + 1, STRIP_HZ)
    is_member = (offsets_hz >= [0, *starts_hz]) & (offsets_hz < [STRIP_HZ, *(starts_hz + FLOOR_HZ)])
    return is_member / is_member.sum(axis=0)
