"""An engine for each track of a recording or a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain
from typing import NamedTuple

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.prefetch import prefetch_results
from fricative.effects.downmixer import StreamDownmixer
from fricative.effects.engine import SAMPLES_PER_BLOCK, AnalysedBlock, EffectConfig, EffectEngine
from fricative.effects.linking import (
    ChannelGroup,
    compute_window_powers,
    get_window_length,
    split_groups,
)
from fricative.effects.sliding_buffer import SlidingBuffer

# A stream's tracks are reconsidered after this many windows, from this many recent ones.
CHECK_INTERVAL_WINDOWS, HISTORY_WINDOWS = 5, 600
# The network divides an input of this duration between two threads. The block count limits memory.
MODEL_BATCH_SECONDS, MAX_BATCH_BLOCKS = 40, 8

type AnalysedTracks = tuple[FloatArray, Sequence[AnalysedBlock]]
"""A block of all channels, and each track's part of it."""


class Track(NamedTuple):
    channels: ChannelGroup
    downmix: Callable[[FloatArray], FloatArray]
    """Computes the model's input from the track's channels."""


def list_initial_groups(
    config: EffectConfig, channel_count: int, channel: int | None
) -> tuple[list[ChannelGroup], bool]:
    """Return the groups that the settings give, and whether the audio may split them further."""
    is_linked = config.link == "all" or channel is not None or config.network is None
    if config.link == "none" and not is_linked:
        return [(index,) for index in range(channel_count)], False
    return [tuple(range(channel_count))], not is_linked and channel_count > 1


class MultitrackEngine:
    """Like `EffectEngine`, with separate decisions for each of `tracks`."""

    def __init__(
        self,
        config: EffectConfig,
        sample_rate: int,
        tracks: list[Track],
        signal_power: float | None = None,
        *,
        logs_activity: bool = False,
    ) -> None:
        self.groups = [track.channels for track in tracks]
        self.engines = [
            EffectEngine(config, sample_rate, len(channels), downmix, signal_power, logs_activity)
            for channels, downmix in tracks
        ]
        self.delay = self.engines[0].delay
        self._column_order = np.argsort(np.concatenate(self.groups))
        batch_samples = MODEL_BATCH_SECONDS * sample_rate * len(self._column_order)
        self._batch_size = min(-(-batch_samples // SAMPLES_PER_BLOCK), MAX_BATCH_BLOCKS)
        self._input = SlidingBuffer(len(self._column_order)) if config.outputs_removed else None

    def push(self, frames: FloatArray) -> FloatArray:
        return self._apply_effect(*self._run_models([frames]))

    def finish(self) -> FloatArray:
        return self._join_tracks([engine.finish() for engine in self.engines])

    def process_blocks(
        self, blocks: Iterable[FloatArray], *, is_pipelined: bool
    ) -> Iterator[FloatArray]:
        """Yield the whole output. If `is_pipelined`, other threads run the model ahead."""
        map_batches = prefetch_results if is_pipelined else map
        batches = batched(blocks, self._batch_size if is_pipelined else 1, strict=False)
        analysed = chain.from_iterable(map_batches(self._run_models, batches))
        yield from map(self._apply_effect, analysed)
        yield self.finish()

    def _run_models(self, blocks: Sequence[FloatArray]) -> list[AnalysedTracks]:
        tracks = [
            engine.analyse_blocks([b[:, group] for b in blocks] if len(self.groups) > 1 else blocks)
            for engine, group in zip(self.engines, self.groups, strict=True)
        ]
        return list(zip(blocks, zip(*tracks, strict=True), strict=True))

    def _apply_effect(self, analysed: AnalysedTracks) -> FloatArray:
        frames, blocks = analysed
        if self._input:
            self._input.append_rows(frames)
        pairs = zip(self.engines, blocks, strict=True)
        return self._join_tracks([engine.apply_effect(block) for engine, block in pairs])

    def _join_tracks(self, parts: list[FloatArray]) -> FloatArray:
        output = np.hstack(parts)[:, self._column_order] if len(parts) > 1 else parts[0]
        if not self._input:
            return output
        frames = self._input.remove_rows(self._input.start + len(output))
        return np.subtract(frames, output, out=np.zeros_like(output), where=np.isfinite(frames))


class StreamEngine:
    """Starts with linked channels, and unlinks them once they prove to be separate tracks."""

    def __init__(
        self, config: EffectConfig, sample_rate: int, channel_count: int, channel: int | None
    ) -> None:
        self._config, self._sample_rate, self._channel = config, sample_rate, channel
        groups, self._may_split = list_initial_groups(config, channel_count, channel)
        self._engine = self._create_engine(groups)
        self.delay = self._engine.delay
        self._window_length = get_window_length(sample_rate)
        self._unchecked = SlidingBuffer(channel_count)
        self._powers: FloatArray = np.zeros((0, channel_count))

    def push(self, frames: FloatArray) -> FloatArray:
        # Checks lie on a fixed grid, so that the result does not depend on the chunk sizes.
        interval, outputs = CHECK_INTERVAL_WINDOWS * self._window_length, []
        if self._may_split:
            offset = self._unchecked.stop
            self._unchecked.append_rows(frames)
        while (
            self._may_split and (stop := self._unchecked.start + interval) <= self._unchecked.stop
        ):
            groups = self._update_groups(self._unchecked.remove_rows(stop))
            if groups != self._engine.groups:
                outputs += [self._engine.push(frames[: stop - offset]), self._engine.finish()]
                frames, offset = frames[stop - offset :], stop
                self._engine = self._create_engine(groups)
                self._may_split = len(groups) < frames.shape[1]
        output = self._engine.push(frames)
        return np.concatenate([*outputs, output]) if outputs else output

    def finish(self) -> FloatArray:
        return self._engine.finish()

    def process_blocks(self, blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        yield from map(self.push, blocks)
        yield self.finish()

    def _update_groups(self, frames: FloatArray) -> list[ChannelGroup]:
        powers = compute_window_powers(frames, self._window_length)
        self._powers = np.concatenate([self._powers[-HISTORY_WINDOWS:], powers])
        return split_groups(self._engine.groups, self._powers)

    def _create_engine(self, groups: list[ChannelGroup]) -> MultitrackEngine:
        tracks = [Track(group, StreamDownmixer(len(group), self._channel)) for group in groups]
        return MultitrackEngine(self._config, self._sample_rate, tracks)
