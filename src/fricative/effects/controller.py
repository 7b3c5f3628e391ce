"""Control signals for the engine's windows, from the model's frame probabilities."""

from collections.abc import Sequence

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FRAME_GRID, FrameGrid
from fricative.effects.base import OutputGroups, compute_smoothstep, sum_rows
from fricative.effects.sliding_buffer import SlidingBuffer
from fricative.errors import UsageError
from fricative.models.network.model import Network
from fricative.models.network.outputs import OTHER_SPEECH, FrameBlock

FRAME_RATE = FRAME_GRID.sample_rate // FRAME_GRID.hop_length
# The effect fades in as the summed probability of its outputs crosses this range.
FADE_RANGE = (0.2, 0.65)
LIVE_FADE_RANGE = (0.35, 0.8)  # without look-ahead, a low probability is more often false
# Unless the model is live, that is a geometric mean over this many frames on each side, which
# keeps the effect out of the adjacent phones.
SMOOTHING_RADIUS = 2
# A sensitivity of 0 or 1 divides or multiplies the odds of that probability by this factor.
MAX_ODDS_FACTOR = 20
# Outputs that some models have besides the English sibilants, and the output that each joins.
# By spectrum, so ts joins s, although training counts it towards the affricate ch.
RELATED_OUTPUTS = {"s": ("ts", "dz"), "sh": ("ʂ", "ɕ", "ʐ", "ʑ", "tʂ", "tɕ", "dʐ", "dʑ")}
# The columns of a control row: the effect's strength from 0 to 1, then probabilities.
STRENGTH, SPEECH, GROUPS = 0, 1, slice(2, None)


class GainController:
    """Window `j` is centred on sample `j * hop_length`, and gets the control row at its centre.

    With a live model the audio never waits: a window gets the newest frame that its last sample
    completes. That frame depends on the sample count alone, not on the chunk sizes.
    """

    def __init__(
        self, network: Network, groups: OutputGroups, window_grid: FrameGrid, sensitivity: float
    ) -> None:
        names = [name for group in groups for name in group]
        if missing := [name for name in names if name not in network.outputs]:
            raise UsageError(
                f"This effect requires the model output {missing[0]!r}; "
                f"`model` has the outputs {', '.join(network.outputs)}."
            )
        self.is_live = network.look_ahead_frames <= 1
        self._columns = [
            _find_columns(network.outputs, group) for group in (names, [OTHER_SPEECH], *groups)
        ]
        fade_range = np.array(LIVE_FADE_RANGE if self.is_live else FADE_RANGE)
        odds = fade_range / (1 - fade_range)
        odds /= MAX_ODDS_FACTOR ** (2 * sensitivity - 1)
        self._fade_range = (odds / (1 + odds)).tolist()
        self._sample_rate, self._hop_length = window_grid
        self._stream = network.create_stream(self._sample_rate)
        # If a frame is not a whole number of samples, rounding may delay a later one by a sample.
        rounding = bool(self._sample_rate % FRAME_RATE)
        self._first_frame_delay = self._stream.count_required_samples(0) + rounding
        self._frames = SlidingBuffer(len(self._columns), padding=SMOOTHING_RADIUS + 1)
        self._next_window = 0

    def run_model(self, samples: FloatArray) -> FrameBlock:
        """Return the frames for `push`. This may run ahead of `push`, in another thread."""
        return self._stream.push(samples)

    def push(self, block: FrameBlock | None, window_count: int) -> FloatArray:
        """Return the control rows that have become known among the first `window_count`."""
        if block:
            self._add_frames(block)
        return self._interpolate_controls(window_count)

    def finish(self, window_count: int) -> FloatArray:
        self._add_frames(self._stream.finish())
        frame_count = window_count * self._hop_length * FRAME_RATE // self._sample_rate
        self._frames.pad_rows(frame_count + 2 + SMOOTHING_RADIUS)
        return self._interpolate_controls(window_count)

    def _add_frames(self, block: FrameBlock) -> None:
        if len(block.probabilities):
            sums = [sum_rows(block.probabilities[:, columns]) for columns in self._columns]
            self._frames.append_rows(np.stack(sums, axis=1))

    def _interpolate_controls(self, window_count: int) -> FloatArray:
        centres = np.arange(self._next_window, window_count) * self._hop_length
        if self.is_live:
            available = centres + self._hop_length - self._first_frame_delay
            positions = np.maximum(available * FRAME_RATE // self._sample_rate, -1.0)
        else:
            positions = centres * FRAME_RATE / self._sample_rate - 0.5
            positions = positions[positions <= self._frames.stop - 1 - SMOOTHING_RADIUS]
        if not len(positions):
            return self._frames[0:0]
        before, after = np.floor(positions).astype(int), np.ceil(positions).astype(int)
        start = int(before[0])
        controls = self._compute_frame_controls(start, int(after[-1]) + 1)
        self._next_window += len(positions)
        self._frames.drop_rows(int(before[-1]) - SMOOTHING_RADIUS)
        fraction = (positions - before)[:, None]
        return (1 - fraction) * controls[before - start] + fraction * controls[after - start]

    def _compute_frame_controls(self, start: int, stop: int) -> FloatArray:
        controls = self._frames[start:stop].copy()
        radius, product = 0 if self.is_live else SMOOTHING_RADIUS, np.ones(stop - start)
        for shift in range(-radius, radius + 1):
            product *= self._frames[start + shift : stop + shift][:, STRENGTH]
        probability = product ** (1 / (2 * radius + 1))
        controls[:, STRENGTH] = compute_smoothstep(probability, *self._fade_range)
        return controls


def _find_columns(outputs: Sequence[str], names: Sequence[str]) -> list[int]:
    related = [each for name in names for each in RELATED_OUTPUTS.get(name, ()) if each in outputs]
    return [outputs.index(name) for name in (*names, *related)]
