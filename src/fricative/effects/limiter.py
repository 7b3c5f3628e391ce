"""A look-ahead limiter that keeps processed audio from clipping."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative.effects.base import compute_running_max
from fricative.effects.sliding_buffer import SlidingBuffer

CEILING = 0.99
ATTACKS_PER_SECOND = 500
HOLD_ATTACKS = 3
# Gain reductions are quantised to integers, whose sums do not depend on the chunk sizes.
GAIN_STEPS = 1 << 24


class Limiter:
    """One gain for all channels, which ramps down for 2 ms before a peak and is otherwise 1.

    A sample may stay as high as it was in the input, so unprocessed audio is never limited.
    Floating-point input beyond full scale raises the ceiling to its peak.
    """

    def __init__(self, sample_rate: int, channel_count: int) -> None:
        self.delay = sample_rate // ATTACKS_PER_SECOND
        self._history = (HOLD_ATTACKS + 1) * self.delay
        self._samples = SlidingBuffer(channel_count)
        self._reductions = SlidingBuffer(1, padding=self._history)
        # Most blocks have one ceiling and no reduction, so neither is stored for each sample.
        self._ceiling_blocks: deque[FloatArray] = deque()
        self._ceiling = np.float32(CEILING)

    def register_input(self, frames: FloatArray, peak: float) -> None:
        """Record the unprocessed `frames` and their `peak`, before `push` gets the processed."""
        ceilings = np.broadcast_to(self._ceiling, len(frames))
        if peak > self._ceiling:
            peaks = _compute_frame_peaks(frames)
            ceilings = np.maximum.accumulate(
                np.where(peaks > 1, np.maximum(peaks, ceilings), ceilings)
            )
            self._ceiling, ceilings = ceilings[-1], np.maximum(peaks, ceilings)
        self._ceiling_blocks.append(ceilings)

    def push(self, frames: FloatArray) -> FloatArray:
        self._samples.append_rows(frames)
        ceiling_blocks = list(self._remove_ceilings(len(frames)))
        if compute_peak(frames) > CEILING:
            ceilings = np.concatenate(ceiling_blocks)
            peaks = np.maximum(_compute_frame_peaks(frames), ceilings)
            self._reductions.pad_rows(self._samples.stop - len(frames))
            self._reductions.append_rows(np.ceil(GAIN_STEPS * (1 - ceilings / peaks))[:, None])
        return self._apply_gain(self._samples.stop - self.delay)

    def finish(self) -> FloatArray:
        return self._apply_gain(self._samples.stop)

    def _remove_ceilings(self, count: int) -> Iterator[FloatArray]:
        while count > 0:
            block = self._ceiling_blocks.popleft()
            if len(block) > count:
                self._ceiling_blocks.appendleft(block[count:])
            yield block[:count]
            count -= len(block)

    def _apply_gain(self, stop: int) -> FloatArray:
        frames = self._samples.remove_rows(stop)
        if not len(frames):
            return frames
        if not self._reductions[self._reductions.start : self._reductions.stop].any():
            self._reductions.drop_rows(stop - self._history)
            return frames
        self._reductions.pad_rows(stop + self.delay)
        reductions = self._reductions[self._reductions.start : stop + self.delay][:, 0]
        self._reductions.drop_rows(stop - self._history)
        # Every value in the moving average is a maximum over a range that includes the sample.
        maxima = compute_running_max(reductions.astype(np.int64), self._history + 1)
        sums = np.append(0, maxima.cumsum())
        length = self.delay + 1
        gains = 1 - (sums[length:] - sums[:-length]) / (length * GAIN_STEPS)
        return (frames * gains[:, None]).astype(frames.dtype)


def compute_peak(frames: FloatArray) -> float:
    return float(np.maximum(frames.max(initial=0), -frames.min(initial=0)))


def _compute_frame_peaks(frames: FloatArray) -> FloatArray:
    return np.abs(frames.T, order="C").max(axis=0)
