"""Estimation of a signal's bandwidth, which for upsampled audio is below the Nyquist frequency."""

from functools import cache

import numpy as np

from fricative._utils.arrays import FloatArray

MIN_WIDEBAND_HZ = 6500.0

FRAME_SECONDS = 0.016
TARGET_FRAME_COUNT = 150
MAX_FRAME_STRIDE = 4  # an /s/ lasts longer than four frames
BINS_PER_BAND = 4  # about 250 Hz
# Speech itself falls by up to 60 dB, but gradually, and its top band rises at each /s/.
EMPTY_DEPTH_DB = 70.0
# Above this frequency a vowel in a quiet room may decay that far, so a drop is required too.
MAX_GRADUAL_HZ = 7500
FAINT_DEPTH_DB, STEEP_DROP_DB = 45.0, 20.0
STATIONARY_RANGE_DB, MIN_DROP_DB = 4.0, 10.0
# Upsampling without a low-pass filter mirrors the spectrum about the original Nyquist frequency.
ORIGINAL_SAMPLE_RATES = (8000, 10_000, 11_025, 12_000, 16_000, 20_000, 22_050, 24_000, 32_000)
IMAGE_FRAME_COUNT, IMAGE_BIN_RANGE = 48, (4, 28)
IMAGE_LOUDNESS_FROM_HZ = 2000
MIN_IMAGE_CORRELATION = 0.5
MAX_UPDATE_FRACTION, MIN_STEP_RATIO = 0.8, 8


def estimate_bandwidth(samples: FloatArray, sample_rate: int) -> float:
    """Return the lowest frequency in Hz with no content above it, at most `sample_rate / 2`.

    Above it the mean spectrum is empty; or faint after a steep drop; or stationary noise after a
    smaller drop; or a mirror image. The result depends on neither the level nor a DC offset.
    """
    frame_length = _get_frame_length(sample_rate)
    frames = samples[: len(samples) // frame_length * frame_length].reshape(-1, frame_length)
    frames = frames[:: min(len(frames) // TARGET_FRAME_COUNT, MAX_FRAME_STRIDE) or 1]
    power = _compute_power(frames)
    if not len(power):
        return sample_rate / 2
    bin_width_hz = sample_rate / frame_length
    nyquist_hz = sample_rate / 2 * _estimate_update_fraction(frames)
    cutoff_hz = min(_find_cutoff(power, bin_width_hz) or nyquist_hz, nyquist_hz)
    if len(power) < IMAGE_FRAME_COUNT // 2:
        return cutoff_hz
    # The images are weak, so only loud frames lift them above the quantisation noise.
    loudness = power[:, round(IMAGE_LOUDNESS_FROM_HZ / bin_width_hz) :].sum(axis=1)
    detail = _compute_fine_structure(power[np.argsort(loudness)[-IMAGE_FRAME_COUNT:]])
    detail -= detail.mean(axis=0)  # stationary tones
    return _find_mirror_frequency(detail, bin_width_hz, cutoff_hz) or cutoff_hz


def may_have_mirror_image(frames: FloatArray, sample_rate: int) -> bool:
    """Screen a few finite `frames`, (count, length) of 17 ms or more, for unfiltered upsampling.

    A true result may be chance, and needs `estimate_bandwidth` to confirm it.
    """
    frames = frames[:IMAGE_FRAME_COUNT, : _get_frame_length(sample_rate)]
    if _estimate_update_fraction(frames) < 1:
        return True
    detail = _compute_fine_structure(_transform_frames(frames))
    return bool(_find_mirror_frequency(detail, sample_rate / frames.shape[1], sample_rate / 2))


def _get_frame_length(sample_rate: int) -> int:
    return 64 * max(round(FRAME_SECONDS * sample_rate / 64), 1)


def _compute_power(frames: FloatArray) -> FloatArray:
    """Return the normalised power of the non-constant `frames`, of shape (frames, bins)."""
    with np.errstate(invalid="ignore", over="ignore"):
        peak_to_peak = frames.max(axis=1) - frames.min(axis=1)
    is_usable = np.isfinite(peak_to_peak) & (peak_to_peak > 0)
    frames = frames[is_usable]
    frames /= peak_to_peak.max(initial=0, where=is_usable)
    frames -= frames.mean(axis=1, keepdims=True)
    return _transform_frames(frames)


def _transform_frames(frames: FloatArray) -> FloatArray:
    # With the default `norm`, NumPy computes a float32 FFT several times more slowly.
    spectra = np.fft.rfft(frames * _build_window(frames.shape[1]), norm="ortho")
    squares = spectra.view(spectra.real.dtype)  # contiguous, unlike `real` and `imag`
    squares *= squares
    return squares[:, ::2] + squares[:, 1::2]


@cache
def _build_window(length: int) -> FloatArray:
    return np.blackman(length).astype(np.float32)


def _find_cutoff(power: FloatArray, bin_width_hz: float) -> float | None:
    band_starts = np.arange(0, power.shape[1] - 1, BINS_PER_BAND)
    level_db = 10 * np.log10(np.add.reduceat(power.mean(axis=0)[1:], band_starts) + 1e-30)
    max_above_db = np.maximum.accumulate(level_db[::-1])[::-1]
    depth_db = max_above_db[1] - max_above_db  # the first band may hold hum or rumble
    drop_db = np.zeros_like(level_db)
    drop_db[8:] = np.convolve(level_db, np.ones(3) / 3, "valid")[4:-2] - max_above_db[8:]
    is_empty = depth_db > EMPTY_DEPTH_DB
    is_candidate = (drop_db > MIN_DROP_DB) | is_empty & (
        band_starts * bin_width_hz < MAX_GRADUAL_HZ
    )
    for band in np.flatnonzero(is_candidate).tolist():
        is_filtered = depth_db[band] > FAINT_DEPTH_DB and drop_db[band] > STEEP_DROP_DB
        if is_empty[band] or is_filtered or _is_noise_floor(power, band):
            return float(band * BINS_PER_BAND * bin_width_hz)
    return None


def _estimate_update_fraction(frames: FloatArray) -> float:
    """Return the fraction of distinct samples in audio upsampled by repeating them, or else 1."""
    is_changed = frames[:, 1:] != frames[:, :-1]
    if np.count_nonzero(is_changed) >= MAX_UPDATE_FRACTION * is_changed.size:
        return 1.0  # The mean bounds the maximum, and is faster to compute.
    changes = is_changed.mean(axis=1)
    if not 0 < (fraction := changes.max(initial=0)) < MAX_UPDATE_FRACTION:
        return 1.0
    # Quiet audio of low bit depth repeats samples too, but moves by single quantisation steps.
    steps = np.abs(np.diff(frames[changes > 0.9 * fraction]))
    steps = steps[steps > 0]
    return float(fraction) if steps.size and steps.mean() > MIN_STEP_RATIO * steps.min() else 1.0


def _compute_fine_structure(power: FloatArray) -> FloatArray:
    """Return the curvature of the log spectrum, which lacks the envelope. It starts at bin 2."""
    level = np.log(power + 1e-30)
    return level[:, :-4] - 2 * level[:, 2:-2] + level[:, 4:]


def _find_mirror_frequency(
    detail: FloatArray, bin_width_hz: float, cutoff_hz: float
) -> float | None:
    """Return the lowest frequency below `cutoff_hz` about which the fine structure is symmetric."""
    for sample_rate in ORIGINAL_SAMPLE_RATES:
        if sample_rate / 2 > 0.92 * cutoff_hz:
            break
        index_sum = round(sample_rate / bin_width_hz) - 4
        start, stop = (min(index_sum // 2 + offset, detail.shape[1]) for offset in IMAGE_BIN_RANGE)
        upper = detail[:, start:stop].ravel()
        lower = detail[:, index_sum - start : index_sum - stop : -1].ravel()
        scale = (float(upper @ upper) * float(lower @ lower)) ** 0.5
        if upper @ lower > MIN_IMAGE_CORRELATION * scale:
            return sample_rate / 2
    return None


def _is_noise_floor(power: FloatArray, band: int) -> bool:
    """Return whether the power fluctuates just below `band` and is stationary above it."""
    first_bin, edge_bin = (1 + index * BINS_PER_BAND for index in (max(band - 4, 0), band))
    below, above = power[:, first_bin:edge_bin].sum(axis=1), power[:, edge_bin:].sum(axis=1)
    return len(power) * FRAME_SECONDS >= 1 and _is_stationary(above) and not _is_stationary(below)


def _is_stationary(power: FloatArray) -> bool:
    ordered = np.sort(power)
    percentile_99, median = ordered[len(ordered) * 99 // 100], ordered[len(ordered) // 2]
    return bool(percentile_99 < 10 ** (STATIONARY_RANGE_DB / 10) * median)
