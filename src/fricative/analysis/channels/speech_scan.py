"""Runs the network on a recording's channels, and pools its outputs into windows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FRAME_GRID
from fricative._utils.prefetch import prefetch_results
from fricative.analysis.channels.levels import WINDOW_FRAME_COUNT, ChannelLevels, LevelMeter
from fricative.analysis.model_loading import load_network
from fricative.audio.reader import AudioReader
from fricative.models.network.outputs import NO_SPEECH, OTHER_SPEECH, FrameBlock
from fricative.segments import Segment

if TYPE_CHECKING:
    from fricative.models.network.model import Network

LEAD_IN_SECONDS = 0.5
MAX_BLOCK_SAMPLE_COUNT = 1 << 21  # Of all channels together.
# An electroglottograph records voiced frication too, so that is no evidence of a microphone.
_VOICED_OUTPUTS = ("z", "zh", "v", "dh", "jh", OTHER_SPEECH, NO_SPEECH)


@cache
def load_default_network() -> Network:
    return load_network("default")


class SpeechScan:
    """The levels of a whole recording, and the network's outputs for the parts scanned so far.

    `speech`, `voice` and `frication` have the shape (channels, windows) and are 0 where
    `is_scanned` is False. They hold the mean probability of any speech, of speech other than
    frication, and of voiceless frication. With `spotting_network`, `detections` receives the
    fricatives of each channel that is scanned whole.
    """

    def __init__(self, audio: AudioReader, spotting_network: Network | None = None) -> None:
        self._audio, self._spotting_network = audio, spotting_network
        self._meter = LevelMeter(audio.sample_rate, audio.channel_count)
        self._window_length = WINDOW_FRAME_COUNT * self._meter.hop_length
        self.window_seconds = self._window_length / audio.sample_rate
        frame_count = audio.sample_count // self._meter.hop_length
        shape = audio.channel_count, -(-frame_count // WINDOW_FRAME_COUNT)
        self.speech, self.voice, self.frication = self._means = np.zeros((3, *shape), np.float32)
        self.is_scanned = np.zeros(shape, bool)
        self.detections: dict[int, list[Segment]] = {}

        powers: list[FloatArray] = []
        # Decoding a long recording twice would cost more than spotting a channel in vain.
        is_single_pass = audio.channel_count == 2 and audio.sample_count > MAX_BLOCK_SAMPLE_COUNT
        if spotting_network and is_single_pass:
            self.spot_channels([0, 1], lambda block: powers.append(self._meter.push(block)))
        else:
            powers += self._map_blocks(self._meter.push)
        self.levels = ChannelLevels(np.concatenate(powers, axis=2), self._meter.frame_seconds)

    def scan_windows(self, index: int, windows: slice) -> None:
        """Run the network on `windows` of the channel with this `index`, unless it has been."""
        if self.is_scanned[index, windows].all():
            return
        if self._spotting_network:
            self.spot_channels([index])
            return
        audio, network = self._audio, load_default_network()
        start = max(
            windows.start * self._window_length - round(LEAD_IN_SECONDS * audio.sample_rate), 0
        )
        samples = audio.read_channels(start, windows.stop * self._window_length)[:, index]
        stream = network.create_stream(audio.sample_rate)
        for block in (stream.push(samples), stream.finish()):
            self._pool_block(index, network, block, start / audio.sample_rate, windows.start)
        self.is_scanned[index, windows] = True

    def spot_channels(
        self, indices: Sequence[int], on_block: Callable[[FloatArray], None] | None = None
    ) -> None:
        """Spot the channels with these `indices` in one pass over the audio."""
        from concurrent.futures import ThreadPoolExecutor

        network = self._spotting_network
        indices = [index for index in indices if index not in self.detections]
        if not network or not indices:
            return
        streams = {index: network.create_probability_stream(self._audio) for index in indices}
        segmenters = {index: network.create_segmenter() for index in indices}
        self.detections |= {index: [] for index in indices}

        def add_block(index: int, block: FrameBlock) -> None:
            self._pool_block(index, network, block)
            self.detections[index] += segmenters[index].push(block)

        def process_channel(samples: FloatArray, index: int) -> None:
            add_block(index, streams[index].push(samples[:, index]))

        with ThreadPoolExecutor(2) as executor:

            def process_block(samples: FloatArray) -> None:
                map_channels = executor.map if len(indices) > 1 else map
                list(map_channels(partial(process_channel, samples), indices))

            list(self._map_blocks(process_block, on_block))
        for index in indices:
            add_block(index, streams[index].finish())
            self.detections[index] += segmenters[index].finish(self._audio.duration)
        self.is_scanned[indices] = True

    def _map_blocks[Result](
        self,
        function: Callable[[FloatArray], Result],
        on_block: Callable[[FloatArray], None] | None = None,
    ) -> Iterator[Result]:
        """Apply `function` to each block of all channels, while the next one is decoded."""
        audio, hop_length = self._audio, self._meter.hop_length
        size = max(MAX_BLOCK_SAMPLE_COUNT // audio.channel_count // hop_length, 1) * hop_length

        def read_block(start: int) -> FloatArray:
            block = audio.read_channels(start, start + size)
            if on_block:
                on_block(block)
            return block

        blocks = map(read_block, range(0, audio.sample_count, size))
        return (prefetch_results if audio.sample_count > size else map)(function, blocks)

    def _pool_block(
        self,
        index: int,
        network: Network,
        block: FrameBlock,
        start_seconds: float = 0.0,
        first_window: int = 0,
    ) -> None:
        probabilities, outputs = block.probabilities, network.outputs
        frame_indices = block.first_index + np.arange(len(probabilities)) + 0.5
        times = start_seconds + frame_indices / FRAME_GRID.frame_rate
        windows = (times / self.window_seconds).astype(int)
        is_included = (windows >= first_window) & (windows < self.is_scanned.shape[1])
        weights = np.array(
            [
                [name != NO_SPEECH, name == OTHER_SPEECH, name not in _VOICED_OUTPUTS]
                for name in outputs
            ],
            np.float32,
        ) / np.float32(self.window_seconds * FRAME_GRID.frame_rate)
        values = probabilities[is_included] @ weights
        for means, column in zip(self._means[:, index], values.T, strict=True):
            np.add.at(means, windows[is_included], column)
