"""Converts chunks of samples, of any size and sample rate, to frames."""

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.checkpoints import CheckpointStore
from fricative._utils.frame_grid import FRAME_GRID
from fricative.models.network.class_selection import ClassSelection
from fricative.models.network.graph import GraphOutputs, InferenceGraph
from fricative.models.network.outputs import FrameBlock
from fricative.models.network.resampling import PolyphaseResampler, create_resampler

# Above any integer's full scale. A corrupt float beyond it would overflow the network's state.
MAX_SAMPLE_MAGNITUDE = 1e12


class FrameStream:
    """One pass over one signal. The frames do not depend on the chunk sizes."""

    def __init__(
        self, graph: InferenceGraph, sample_rate: int, selection: ClassSelection | None = None
    ) -> None:
        self._graph, self._sample_rate, self._selection = graph, sample_rate, selection
        self._resampler = create_resampler(sample_rate, is_live=graph.delay == 1)
        self._step_size = graph.frames_per_step * FRAME_GRID.hop_length
        self._state = graph.initial_state
        self._buffer = np.zeros(0, np.float32)
        self._dc_offset: np.float32 | None = None
        self._last_input = self._last_resampled = np.float32(0)
        self._input_count = 0
        self._next_frame_index = -graph.delay

    def push(self, samples: FloatArray) -> FrameBlock:
        """Consume mono samples, and return the frames that they complete."""
        return self._run_graph(self._preprocess_samples(samples))

    def finish(self, samples: FloatArray | None = None) -> FrameBlock:
        """Return the remaining frames. Padding repeats the last sample, which equals silence.

        Passing the last `samples` here, and not to `push`, saves a call of the graph.
        """
        if samples is not None:
            self._buffer = np.concatenate([self._buffer, self._preprocess_samples(samples)])
        resampled_count = -(-self._input_count * FRAME_GRID.sample_rate // self._sample_rate)
        frame_count = -(-resampled_count // FRAME_GRID.hop_length)
        processed_count = (self._next_frame_index + self._graph.delay) * FRAME_GRID.hop_length
        missing_count = resampled_count - processed_count - len(self._buffer)
        tail = np.zeros(0, np.float32)
        while self._resampler and len(tail) < missing_count:
            padding = np.full(self._sample_rate // 20, self._last_input)
            tail = np.concatenate([tail, self._resampler.resample_chunk(padding)])[:missing_count]
        padding = np.full(
            self._count_graph_samples(frame_count - 1) - resampled_count,
            tail[-1] if len(tail) else self._last_resampled,
        )
        first_index, probabilities, embedding = self._run_graph(np.concatenate([tail, padding]))
        row_count = frame_count - first_index
        return FrameBlock(first_index, probabilities[:row_count], embedding[:row_count])

    def count_required_samples(self, frame_index: int) -> int:
        """Return the input length that completes a frame; exact only for a live model."""
        graph_sample_count = self._count_graph_samples(frame_index)
        if isinstance(self._resampler, PolyphaseResampler):
            return self._resampler.count_required_samples(graph_sample_count)
        return -(-graph_sample_count * self._sample_rate // FRAME_GRID.sample_rate)

    def _count_graph_samples(self, frame_index: int) -> int:
        sample_count = (frame_index + 1 + self._graph.delay) * FRAME_GRID.hop_length
        return -(-sample_count // self._step_size) * self._step_size

    def _preprocess_samples(self, samples: FloatArray) -> FloatArray:
        """Return `samples` at 16 kHz, without the DC offset and invalid values."""
        samples = np.asarray(samples, np.float32)
        if not len(samples):
            return samples
        is_valid = np.abs(samples) < MAX_SAMPLE_MAGNITUDE
        if self._dc_offset is None and is_valid.any():
            self._dc_offset = samples[is_valid.argmax()]  # would otherwise start with a click
        samples = samples - (self._dc_offset or 0)
        if not is_valid.all():
            samples[~is_valid] = 0
        self._input_count += len(samples)
        self._last_input = samples[-1]
        if self._resampler:
            samples = self._resampler.resample_chunk(samples)
        if len(samples):
            self._last_resampled = samples[-1]
        return samples

    def _run_graph(self, samples: FloatArray) -> FrameBlock:
        if len(self._buffer):
            samples = np.concatenate([self._buffer, samples])
        usable_count = len(samples) // self._step_size * self._step_size
        self._buffer = samples[usable_count:].copy()
        first_index, skip_count = max(self._next_frame_index, 0), max(-self._next_frame_index, 0)
        probabilities, embedding, self._state = self._compute_outputs(samples[:usable_count])
        self._next_frame_index += len(probabilities)
        return FrameBlock(first_index, probabilities[skip_count:], embedding[skip_count:])

    def _compute_outputs(self, samples: FloatArray) -> GraphOutputs:
        if len(samples):
            probabilities, embedding, state = self._graph.run(samples, self._state)
        else:
            probabilities = np.empty((0, self._graph.output_count), np.float32)
            embedding, state = np.empty((0, self._graph.embedding_size), np.float32), self._state
        if self._selection:
            probabilities = self._selection.select_probabilities(probabilities, embedding)
        return GraphOutputs(probabilities, embedding, state)


class ResumableFrameStream(FrameStream):
    """Saves each block's probabilities in `store`, and reads those that an earlier run saved.

    The samples are still resampled, since soxr's state cannot be saved. The embedding, which is
    several times as large, has no columns. `network_digest` identifies `graph` and `selection`.
    """

    def __init__(
        self,
        graph: InferenceGraph,
        sample_rate: int,
        selection: ClassSelection | None,
        store: CheckpointStore,
        network_digest: bytes,
    ) -> None:
        super().__init__(graph, sample_rate, selection)
        self._store, self._network_digest = store, network_digest

    def _compute_outputs(self, samples: FloatArray) -> GraphOutputs:
        compute_outputs = super()._compute_outputs
        if not len(samples):
            return compute_outputs(samples)

        def serialize_outputs() -> bytes:
            outputs = compute_outputs(samples)
            return outputs.next_state.tobytes() + outputs.probabilities.tobytes()

        inputs = self._network_digest, self._state.data, np.ascontiguousarray(samples).data
        values = np.frombuffer(self._store.load_or_compute(inputs, serialize_outputs), np.float32)
        state, probabilities = np.split(values, [self._state.size])
        frame_count = len(samples) // FRAME_GRID.hop_length
        return GraphOutputs(
            probabilities.reshape(frame_count, -1),
            np.empty((frame_count, 0), np.float32),
            state.reshape(self._state.shape),
        )
