"""Corrects the strength of de-essing from the level of the high band."""

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FRAME_GRID, FrameGrid
from fricative.effects.base import compute_running_max, sum_rows
from fricative.effects.sliding_buffer import SlidingBuffer

# Durations are in windows, which are 4 ms apart.
# A window gets the full cut if its level is within this margin of the peak within this radius.
PEAK_MARGIN_DB, PEAK_RADIUS = 6.0, 16
# A sibilant of this length is held until its level falls by this much, or other speech starts.
MIN_HELD_LENGTH, RELEASE_DROP_DB = 40, 6.0
# The limit on a hold, in case the level was that of the background noise.
MAX_HOLD_LENGTH = 1250
LEVEL_SMOOTHING = 0.25
EPSILON = 1e-30


class SibilantGate:
    """Spares the weak sound beside a sibilant, and holds the cut of a sustained one.

    The model's boundaries reach into closures and adjacent phones, and it may classify a steady
    hiss as background noise after about a second. `amount_db` is the cut at a strength of 1.
    """

    def __init__(self, amount_db: float, window_grid: FrameGrid, *, looks_ahead: bool) -> None:
        self.look_ahead = PEAK_RADIUS if looks_ahead else 0
        self._amount_db = max(amount_db, EPSILON)
        self._stride = max(round(window_grid.sample_rate / FRAME_GRID.sample_rate), 1)
        self._windows = SlidingBuffer(2, padding=PEAK_RADIUS)  # the strength and the level
        self._hold = _SibilantHold()

    def add_windows(
        self, hops: FloatArray, strength: FloatArray, speech_probability: FloatArray
    ) -> None:
        """`hops` has the shape (windows + 1, samples, channels)."""
        is_speech = speech_probability >= 0.5
        levels = self._compute_levels(hops, (strength > 0) | ~is_speech)
        strength = self._hold.extend_strength(strength, levels, is_speech)
        self._windows.append_rows(np.stack([strength, levels], axis=1))

    def remove_strength(self, count: int) -> FloatArray:
        """Return the strength of the next `count` windows, whose look-ahead has been added."""
        start, length = self._windows.start, PEAK_RADIUS + 1 + self.look_ahead
        strength, levels = self._windows[start : start + count + length - 1].T
        self._windows.drop_rows(start + count)
        peaks = compute_running_max(strength * levels, length)
        current = slice(PEAK_RADIUS, PEAK_RADIUS + count)
        ratio_db = 10 * np.log10((levels[current] + EPSILON) / (peaks + EPSILON))
        # One dB less cut for each dB beyond the margin, so the peak stays the loudest part.
        max_strength = np.maximum(1 + (ratio_db + PEAK_MARGIN_DB) / self._amount_db, 0)
        return np.minimum(strength[current], max_strength)

    def _compute_levels(self, hops: FloatArray, is_required: np.ndarray) -> FloatArray:
        """Return the energy of the second difference at about 16 kHz, a cheap high-pass."""
        indices = np.flatnonzero(np.append(is_required, False) | np.append(False, is_required))
        energies = np.zeros(len(hops))
        for channel in range(hops.shape[2]):
            differences = np.diff(hops[indices, :: self._stride, channel].astype(np.float64), 2)
            energies[indices] += sum_rows(np.square(differences, out=differences))
        return (energies[:-1] + energies[1:]) * is_required


class _SibilantHold:
    def __init__(self) -> None:
        self._detected_count = self._held_count = 0
        self._level_sum = self._smoothed_level = 0.0

    def extend_strength(
        self, strength: FloatArray, levels: FloatArray, is_speech: np.ndarray
    ) -> FloatArray:
        """Return `strength`, raised to 1 in the windows that continue a long sibilant."""
        extended, is_detected, index = strength.copy(), strength > 0.5, 0
        for start in [0, *np.flatnonzero(is_detected).tolist()]:
            index = max(index, start)
            while index < len(strength) and (self._detected_count or is_detected[index]):
                if self._add_window(float(levels[index]), is_detected[index], is_speech[index]):
                    extended[index] = 1
                index += 1
        return extended

    def _add_window(self, level: float, is_detected: bool, is_speech: bool) -> bool:
        """Return whether the window is held."""
        previous = self._smoothed_level if self._detected_count else level
        self._smoothed_level = previous + LEVEL_SMOOTHING * (level - previous)
        is_held = (
            self._detected_count >= MIN_HELD_LENGTH
            and self._held_count < MAX_HOLD_LENGTH
            and not is_speech
            and self._smoothed_level * 10 ** (RELEASE_DROP_DB / 10)
            > self._level_sum / self._detected_count
        )
        if is_detected:
            self._detected_count, self._held_count = self._detected_count + 1, 0
            self._level_sum += level
        elif is_held:
            self._held_count += 1
        else:
            self._detected_count, self._level_sum = 0, 0.0
        return is_held
