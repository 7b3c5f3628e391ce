"""One interface for reading audio from files and arrays."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import gcd
from typing import NamedTuple, Self

import numpy as np
import soxr

from fricative._utils.arrays import FloatArray
from fricative._utils.diagnostics import emit_note, emit_warning
from fricative.audio.bandwidth import MIN_WIDEBAND_HZ, estimate_bandwidth
from fricative.audio.channels import choose_channels, mix_channels
from fricative.audio.decoder import MAX_PRELOADED_SAMPLES, AudioFile
from fricative.audio.pcm import convert_to_float
from fricative.audio.validation import validate_audio_shape, validate_channel
from fricative.errors import InputError, UsageError

BLOCK_SIZE = 1 << 18
# A long recording's channel and bandwidth are estimated from this many half-second excerpts.
PROBE_COUNT = 60
MAX_READ_SAMPLES = 1 << 22
# soxr's impulse response extends about 100 samples of the lower rate on each side.
RESAMPLER_MARGIN = 160
MISSING_SAMPLE_RATE_MESSAGE = "An array needs its sample rate: pass (samples, sample_rate)."

type AudioSource = str | os.PathLike[str] | tuple[np.ndarray, int]


class Audio(NamedTuple):
    """Mono float32 samples with full scale at 1, and their sample rate in Hz."""

    samples: FloatArray
    sample_rate: int


class AudioReader:
    """A recording read as mono, in memory independent of its length. See `open_audio`."""

    def __init__(
        self,
        frames: FloatArray | AudioFile,
        sample_rate: int,
        name: str,
        channel: int | None = None,
    ) -> None:
        self._frames = frames
        self.sample_rate = sample_rate
        self.name = name
        self.sample_count: int = frames.shape[0]
        self.channel_count: int = frames.shape[1]
        self.file = frames if isinstance(frames, AudioFile) else None
        self.is_truncated = self.file is not None and self.file.is_truncated
        validate_channel(channel, self.channel_count, name)
        self._channels: Sequence[int] = [channel or 1] if channel or self.channel_count == 1 else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.file:
            self.file.close()

    def select_channels(self, channels: Sequence[int]) -> AudioReader:
        """Return a view that reads the mean of `channels`, from 1. It shares the open file."""
        for channel in channels:
            validate_channel(channel, self.channel_count, self.name)
        view = AudioReader(self._frames, self.sample_rate, self.name)
        view._channels = channels
        return view

    def preload_frames(self) -> None:
        """Decode a file of up to 64 MB of samples once, for a caller that reads it repeatedly."""
        if self.file:
            self.file.cache_frames(MAX_PRELOADED_SAMPLES)

    @property
    def duration(self) -> float:
        return self.sample_count / self.sample_rate

    @cached_property
    def bandwidth_hz(self) -> float:
        """The upper limit of the content: the Nyquist frequency, or less for upsampled audio."""
        bandwidth_hz = estimate_bandwidth(self.downmix(self._read_probes()), self.sample_rate)
        if bandwidth_hz < MIN_WIDEBAND_HZ:
            message = f"narrow band: no sound above {bandwidth_hz / 1000:.1f} kHz."
            emit_warning(self.name, message, topic="narrow band")
        return bandwidth_hz

    @property
    def is_narrowband(self) -> bool:
        return self.bandwidth_hz < MIN_WIDEBAND_HZ

    @cached_property
    def may_contain_nan(self) -> bool:
        return self.file is None or self.file.encoding.subtype in ("FLOAT", "DOUBLE")

    def read(self, start: int, stop: int) -> FloatArray:
        """Return a new float32 array of the mono samples, zero-padded outside the recording."""
        samples = np.zeros(max(stop - start, 0), np.float32)
        valid_stop, step = min(stop, self.sample_count), MAX_READ_SAMPLES // self.channel_count
        for block_start in range(max(start, 0), valid_stop, step):
            block_stop = min(block_start + step, valid_stop)
            block = self.downmix(self._frames[block_start:block_stop])
            samples[block_start - start : block_stop - start] = block
        return self._check_finite(samples)

    def read_channels(self, start: int, stop: int) -> FloatArray:
        """Return (frames, channels), clipped to the recording's length. Do not modify it."""
        start = min(max(start, 0), self.sample_count)
        stop = max(min(stop, self.sample_count), start)
        return self._check_finite(self._frames[start:stop])

    def downmix(self, frames: FloatArray) -> FloatArray:
        """Reduce a result of `read_channels` to the mono signal that `read` returns."""
        if len(self._channels) == 1:
            return frames[:, self._channels[0] - 1]
        return mix_channels(frames, self._weights)

    def iter_blocks(self, block_size: int = BLOCK_SIZE) -> Iterator[FloatArray]:
        """Yield the whole mono signal. The last block may be shorter than `block_size`."""
        for start in range(0, self.sample_count, block_size):
            yield self.read(start, min(start + block_size, self.sample_count))

    def read_resampled(self, start: float, end: float, *, sample_rate: int) -> FloatArray:
        """Return the range from `start` to `end` seconds of the signal resampled to `sample_rate`.

        NaN stays at its position and does not spread through the resampler.
        """
        first, stop = round(start * sample_rate), round(end * sample_rate)
        if sample_rate == self.sample_rate:
            return self.read(first, stop)
        # Starting where both rates have a sample keeps the excerpt on the whole signal's grid.
        divisor = gcd(sample_rate, self.sample_rate)
        up, down = sample_rate // divisor, self.sample_rate // divisor
        margin = RESAMPLER_MARGIN * -(-up // down)
        first_period, stop_period = (first - margin) // up, (stop + margin) // up + 1
        samples = self.read(first_period * down, stop_period * down)
        nonfinite_indices = np.flatnonzero(~np.isfinite(samples))
        samples[nonfinite_indices] = 0
        resampled = soxr.resample(samples, self.sample_rate, sample_rate)
        resampled[nonfinite_indices * up // down] = np.nan
        return resampled[first - first_period * up : stop - first_period * up]

    def _check_finite(self, samples: FloatArray) -> FloatArray:
        if self.may_contain_nan and not np.isfinite(samples).all():
            emit_warning(self.name, "holds samples that are NaN or infinite.", topic="NaN samples")
        return samples

    def _read_probes(self) -> FloatArray:
        """Return (frames, channels): all of a short recording, or excerpts of a long one."""
        length = self.sample_rate // 2
        count = max(min(PROBE_COUNT, MAX_READ_SAMPLES // (length * self.channel_count)), 2)
        if self.sample_count <= count * length:
            return self._frames[0 : self.sample_count]
        starts = np.linspace(0, self.sample_count - length, count).astype(int).tolist()
        probes = [self._frames[start : start + length] for start in starts]
        # Tapered, because a discontinuity between two excerpts would be a broadband click.
        ramp = np.sin(np.pi / 2 * np.minimum(np.linspace(0, 25, length), 1), dtype=np.float32) ** 2
        rows = np.array([probe.T for probe in probes])  # NumPy is slow along a short last axis.
        rows -= rows.mean(axis=2, keepdims=True)
        rows *= ramp * ramp[::-1]
        return np.hstack(list(rows)).T

    @cached_property
    def _weights(self) -> FloatArray:
        """Without a selection, the channels are chosen by level at the first mono read."""
        if self._channels:
            counts = np.bincount(self._channels, minlength=self.channel_count + 1)[1:]
            return counts.astype(np.float32) / len(self._channels)
        choice = choose_channels(self._read_probes(), self.sample_rate)
        emit_note(self.name, f"{choice.description}; `channel` overrides.", topic="channel chosen")
        return choice.weights


def open_audio(
    source: AudioSource, *, channel: int | None = None, name: str | None = None
) -> AudioReader:
    """Open an audio file or `(samples, sample_rate)`. `channel` is numbered from 1."""
    if isinstance(source, np.ndarray):
        raise UsageError(MISSING_SAMPLE_RATE_MESSAGE)
    if isinstance(source, tuple):
        if np.ndim(source[1]):  # the order of scipy.io.wavfile.read
            raise UsageError("The samples come first: pass (samples, sample_rate).")
        name = name or "the samples"
        frames = _convert_to_frames(source[0], name)
        validate_audio_shape(source[1], frames.shape[1], name)
        return AudioReader(frames, int(source[1]), name, channel)
    file = AudioFile(source, name or os.fspath(source))
    try:
        return AudioReader(file, file.sample_rate, file.name, channel)
    except BaseException:
        file.close()
        raise


def _convert_to_frames(samples: np.ndarray, name: str) -> FloatArray:
    """Return `samples` as float32 of shape (frames, channels), with integers scaled to 1."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise InputError(
            "expected real numbers in one or two dimensions, "
            f"not {array.dtype} of shape {array.shape}.",
            name,
        )
    frames = convert_to_float(array).astype(np.float32, copy=False)
    if frames.ndim == 1:
        return frames[:, None]
    return frames.T if 0 < len(frames) < frames.shape[1] else frames
