"""Overlap-add synthesis of an effect, in 8 ms windows with 50% overlap."""

import numpy as np

from fricative._utils.arrays import FloatArray, IntArray
from fricative._utils.frame_grid import FrameGrid
from fricative.effects.activity import ActivityLog
from fricative.effects.base import Effect, WindowContext, sum_rows
from fricative.effects.controller import GROUPS, SPEECH, STRENGTH, GainController
from fricative.effects.sibilant_gate import SibilantGate
from fricative.effects.sliding_buffer import SlidingBuffer
from fricative.effects.speech_level import SpeechLevelTracker
from fricative.models.network.outputs import FrameBlock

SAMPLES_PER_BATCH = 1 << 16  # keeps the spectra in the CPU cache


class OverlapAdd:
    """Synthesises only the change, so a sample outside all active windows is bit-identical.

    Window `j` covers the hops `j - 1` and `j`.
    """

    def __init__(
        self,
        effect: Effect,
        controller: GainController | None,
        window_grid: FrameGrid,
        channel_count: int,
        activity: ActivityLog | None,
    ) -> None:
        sample_rate, hop_length = window_grid
        self._hop_length, self._controller = hop_length, controller
        self._channel_count, self._activity = channel_count, activity
        self._transform = effect.build_transform(np.linspace(0, sample_rate / 2, hop_length + 1))
        self.is_live = controller is None or controller.is_live
        self.delay = 2 * hop_length - 1
        self._window = np.sin(np.pi * np.arange(2 * hop_length) / (2 * hop_length))
        self._scale = np.resize([2.0, -2.0], hop_length + 1)  # see `Spectra`
        self._samples = SlidingBuffer(channel_count, padding=hop_length)
        self._controls = SlidingBuffer(GROUPS.start + len(effect.output_groups))
        self._speech_level = None
        if effect.uses_speech_power:
            self._speech_level = SpeechLevelTracker(looks_ahead=not self.is_live)
        self._gate = None
        if (cut_db := effect.gated_cut_db) is not None:
            self._gate = SibilantGate(cut_db, window_grid, looks_ahead=not self.is_live)
        stages = self._speech_level, self._gate
        self._look_ahead = max(stage.look_ahead if stage else 0 for stage in stages)
        self._tail = np.zeros((hop_length, channel_count), np.float32)

    def push(self, frames: FloatArray, block: FrameBlock | None) -> FloatArray:
        self._samples.append_rows(frames)
        window_count = self._samples.stop // self._hop_length
        controller = self._controller
        return self._process_windows(controller.push(block, window_count) if controller else None)

    def finish(self) -> FloatArray:
        sample_count = self._samples.stop
        pending_count = sample_count - max(self._samples.start, 0)
        window_count = sample_count // self._hop_length + 2 + self._look_ahead
        self._samples.pad_rows(window_count * self._hop_length)
        controls = self._controller.finish(window_count) if self._controller else None
        return self._process_windows(controls)[:pending_count]

    def _process_windows(self, new_controls: FloatArray | None) -> FloatArray:
        hop_length, known_count = self._hop_length, self._controls.stop
        if new_controls is None:
            new_controls = np.ones((self._samples.stop // hop_length - known_count, GROUPS.start))
        if not len(new_controls):
            return self._samples[0:0]
        self._controls.append_rows(new_controls)
        if self._speech_level:
            power = self._compute_power(known_count, self._controls.stop)
            self._speech_level.add_windows(power, new_controls[:, SPEECH])
        if self._gate:
            hops = self._get_hops(known_count - 1, self._controls.stop)
            self._gate.add_windows(hops, new_controls[:, STRENGTH], new_controls[:, SPEECH])

        start = self._controls.start
        controls = self._controls.remove_rows(self._controls.stop - self._look_ahead)
        stop = start + len(controls)
        if self._gate and len(controls):
            controls[:, STRENGTH] = self._gate.remove_strength(len(controls))
        output = self._apply_effect(start, controls)
        self._samples.drop_rows((stop - 1) * hop_length)
        if self._speech_level:
            self._speech_level.drop_windows(stop)
        return output if start else output[hop_length:]

    def _get_hops(self, start: int, stop: int) -> FloatArray:
        samples = self._samples[start * self._hop_length : stop * self._hop_length]
        return samples.reshape(-1, self._hop_length, self._channel_count)

    def _compute_power(self, start: int, stop: int) -> FloatArray:
        """Return the variance of each window, summed over the channels."""
        hops = self._get_hops(start - 1, stop).transpose(0, 2, 1).astype(np.float64, order="C")
        means = sum_rows(hops) / self._hop_length
        squares = sum_rows(np.square(hops, out=hops)) / self._hop_length
        mean = (means[1:] + means[:-1]) / 2
        return np.maximum(sum_rows((squares[1:] + squares[:-1]) / 2 - mean * mean), 0)

    def _apply_effect(self, start: int, controls: FloatArray) -> FloatArray:
        """Return the hops that the windows from `start` complete."""
        hops = self._get_hops(start - 1, start + len(controls))
        output = hops[:-1].copy()
        strength = controls[:, STRENGTH]
        # The window after an active one is included, to add the active one's second half.
        is_active = strength > 0
        indices = np.flatnonzero(is_active | np.append(self._tail.any(), is_active)[:-1])
        batch_size = max(SAMPLES_PER_BATCH // (2 * self._hop_length * self._channel_count), 1)
        for offset in range(0, len(indices), batch_size):
            batch = indices[offset : offset + batch_size]
            speech_power = np.full(len(batch), np.nan)
            if self._speech_level:
                speech_power = self._speech_level.compute_power(start + batch)
            probabilities = controls[batch, GROUPS]
            context = WindowContext(start + batch, strength[batch], probabilities, speech_power)
            change = self._synthesize_change(hops, batch, context)
            heads, tails = change[:, : self._hop_length], change[:, self._hop_length :]
            output[batch] += heads + np.concatenate([self._tail[None], tails[:-1]])
            self._tail = tails[-1]
        return output.reshape(-1, self._channel_count)

    def _synthesize_change(
        self, hops: FloatArray, indices: IntArray, context: WindowContext
    ) -> FloatArray:
        """Return the signal to add, of shape (windows, samples, channels)."""
        windows = np.concatenate([hops[indices], hops[indices + 1]], axis=1)
        windows = np.ascontiguousarray(windows.transpose(0, 2, 1))
        window, scale = self._window.astype(windows.dtype), self._scale.astype(windows.dtype)
        windows -= sum_rows(windows)[..., None] / len(window)
        # With the default `norm`, NumPy computes a float32 FFT several times more slowly.
        change = self._transform(np.fft.rfft(windows * window, norm="forward") * scale, context)
        if self._activity:
            self._activity.add_windows(context, change.cut_db)
        signal = np.fft.irfft(change.spectra * (len(window) / scale)).astype(
            windows.dtype, copy=False
        )
        return (signal * window).transpose(0, 2, 1)
