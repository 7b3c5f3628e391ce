"""A trained network: classifies tokens, spots fricatives and processes streams."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.checkpoints import compute_digest, get_checkpoint_store
from fricative._utils.prefetch import prefetch_results
from fricative.audio.reader import AudioReader
from fricative.errors import UsageError
from fricative.models.base import Span
from fricative.models.file import ModelFile
from fricative.models.network.calibration import Calibrator, compute_log_probabilities
from fricative.models.network.class_selection import ClassSelection
from fricative.models.network.graph import InferenceGraph
from fricative.models.network.outputs import FrameBlock
from fricative.models.network.phone_layer import PhoneLayer
from fricative.models.network.pooling import SpanAverager, SpanDefectDetector
from fricative.models.network.segmenter import Segmenter, SegmenterConfig
from fricative.models.network.stream import FrameStream, ResumableFrameStream
from fricative.segments import Segment

NETWORK_METHOD = "network"
PHONE_WEIGHTS_KEY, PHONE_BIASES_KEY = "phone_layer/weights", "phone_layer/biases"
BLOCK_SECONDS, MAX_BLOCK_SIZE = 100, 1 << 22
# A shorter recording takes under a second, and gets no checkpoints.
MIN_RESUMABLE_SECONDS = 900
# Training covers bandwidths down to 3 kHz.
MIN_BANDWIDTH_HZ = 2800


class Network:
    """`classes` selects among `selectable_classes`; the default is the file's own classes."""

    releases_gil = True

    def __init__(self, model_file: ModelFile, classes: Sequence[str] | None = None) -> None:
        self._model_file = model_file
        manifest, arrays = model_file.manifest, model_file.arrays
        self.classes: tuple[str, ...] = tuple(manifest["classes"] if classes is None else classes)
        self.outputs: tuple[str, ...] = tuple(manifest["outputs"])
        self.phones: tuple[str, ...] = tuple(manifest["phones"])
        self.segmenter_config = SegmenterConfig.from_dict(manifest["spotting"])
        self._graph = InferenceGraph(model_file.graph or b"", manifest["timing"])
        self.embedding_size: int = self._graph.embedding_size
        if len(self.outputs) != self._graph.output_count:
            raise ValueError("the manifest's outputs do not match the graph")
        # Format version 1 has the last layer only inside the graph.
        self._phone_layer = (
            PhoneLayer(self.phones, arrays[PHONE_WEIGHTS_KEY], arrays[PHONE_BIASES_KEY])
            if PHONE_WEIGHTS_KEY in arrays
            else None
        )
        subclasses = manifest.get("subclasses", {})
        self.selectable_classes: tuple[str, ...] = (*self.outputs[:-2], *subclasses)
        self._calibrator = _create_calibrator(manifest, self.classes)
        self._selection = None
        if list(self.classes) != manifest["classes"]:
            self._selection = ClassSelection(
                self.classes, self.outputs, subclasses, self._phone_layer
            )
            self.outputs = self._selection.outputs

    def to_file(self) -> ModelFile:
        return self._model_file

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self._model_file, self.classes)

    def select_classes(self, classes: Sequence[str]) -> Network:
        """Return the same network, choosing among `classes`."""
        if not classes or not set(classes) <= set(self.selectable_classes):
            raise UsageError(
                f"`classes` is {','.join(classes)!r}, but must name one or more of this model's "
                f"classes: {', '.join(self.selectable_classes)}."
            )
        return Network(self._model_file, tuple(dict.fromkeys(classes)))

    @property
    def look_ahead_frames(self) -> int:
        """The maximum number of later frames that a frame's output depends on."""
        return self._graph.delay + self._graph.frames_per_step - 1

    def create_stream(self, sample_rate: int) -> FrameStream:
        return FrameStream(self._graph, sample_rate, self._selection)

    def create_probability_stream(self, reader: AudioReader) -> FrameStream:
        """Return a stream for a caller that needs no embedding. It resumes if the run does."""
        store = get_checkpoint_store()
        if store is None or reader.duration < MIN_RESUMABLE_SECONDS:
            return self.create_stream(reader.sample_rate)
        file = self._model_file
        arrays = (array.tobytes() for array in file.arrays.values())
        digest = compute_digest(
            [file.graph or b"", repr((file.manifest, self.classes)).encode(), *arrays]
        )
        return ResumableFrameStream(self._graph, reader.sample_rate, self._selection, store, digest)

    def create_segmenter(self) -> Segmenter:
        return Segmenter(self._calibrator, len(self.outputs), self.segmenter_config)

    def compute_phone_log_probabilities(self, embedding: FloatArray) -> FloatArray:
        """Return (frames, len(phones)) from a `FrameBlock.embedding`."""
        if self._phone_layer is None:
            raise UsageError(
                "`model` has format version 1, which stores no phone layer. Use default, or "
                "fine-tune the model briefly to write it in the current format."
            )
        return self._phone_layer.compute_log_probabilities(embedding)

    def iter_frame_blocks(
        self,
        reader: AudioReader,
        on_samples: Callable[[FloatArray], FloatArray] | None = None,
        *,
        needs_embedding: bool = True,
    ) -> Iterator[FrameBlock]:
        """Yield all frames of a recording. Each block of samples passes through `on_samples`."""
        stream = (
            self.create_stream(reader.sample_rate)
            if needs_embedding
            else self.create_probability_stream(reader)
        )
        block_size = min(BLOCK_SECONDS * reader.sample_rate, MAX_BLOCK_SIZE)
        sample_blocks = reader.iter_blocks(block_size)
        if on_samples:
            sample_blocks = map(on_samples, sample_blocks)
        if reader.sample_count > block_size:
            yield from prefetch_results(stream.push, sample_blocks)
        yield stream.finish(next(sample_blocks, None))

    def spot(self, reader: AudioReader) -> list[Segment]:
        return self.classify_and_spot(reader, [])[1]

    def classify(
        self,
        reader: AudioReader,
        spans: Sequence[Span],
        *,
        on_block: Callable[[FrameBlock], None] | None = None,
    ) -> list[Segment]:
        """Classify each span. `on_block` receives the frames of the same pass."""
        if not len(spans):
            return []
        return self._classify_spans(reader, spans, on_block, needs_embedding=on_block is not None)

    def classify_and_spot(
        self, reader: AudioReader, spans: Sequence[Span]
    ) -> tuple[list[Segment], list[Segment]]:
        """Return the results of `classify` and `spot` from one pass."""
        segmenter = self.create_segmenter()
        spotted: list[Segment] = []
        classified = self._classify_spans(
            reader,
            spans,
            lambda block: spotted.extend(segmenter.push(block)),
            needs_embedding=False,
        )
        spotted += segmenter.finish(reader.duration)
        if reason := _check_bandwidth(reader):
            spotted = [Segment(segment.start, segment.end, reason=reason) for segment in spotted]
        return classified, spotted

    def classify_and_embed(
        self,
        reader: AudioReader,
        spans: Sequence[Span],
        on_block: Callable[[FrameBlock], None] | None = None,
    ) -> tuple[list[Segment], FloatArray]:
        """Return the result of `classify` and each span's mean embedding, from one pass.

        `on_block` receives the frames of that pass.
        """
        averager = SpanAverager(spans, self.embedding_size)

        def add_embedding(block: FrameBlock) -> None:
            averager.add_block(block.first_index, block.embedding)
            if on_block:
                on_block(block)

        segments = self._classify_spans(reader, spans, add_embedding) if len(spans) else []
        return segments, averager.compute_means().astype(np.float32)

    def _classify_spans(
        self,
        reader: AudioReader,
        spans: Sequence[Span],
        on_block: Callable[[FrameBlock], None] | None,
        *,
        needs_embedding: bool = True,
    ) -> list[Segment]:
        class_count = len(self.classes)
        averager = SpanAverager(spans, class_count)
        detector = SpanDefectDetector(spans, reader.sample_rate)
        bandwidth_reason = _check_bandwidth(reader)
        on_samples = detector.add_samples if len(spans) else None
        for block in self.iter_frame_blocks(reader, on_samples, needs_embedding=needs_embedding):
            if len(spans):
                log_probabilities = compute_log_probabilities(block.probabilities[:, :class_count])
                averager.add_block(block.first_index, log_probabilities)
            if on_block:
                on_block(block)
        return [
            Segment(start, end, reason=defect or bandwidth_reason)
            if defect or bandwidth_reason
            else self._calibrator.create_segment(start, end, means)
            for (start, end), means, defect in zip(
                spans, averager.compute_means().tolist(), detector.list_defects(), strict=True
            )
        ]


def _create_calibrator(manifest: dict[str, Any], classes: tuple[str, ...]) -> Calibrator:
    calibration = manifest["calibration"]
    offsets = calibration.get("other_offsets", {}) | dict(
        zip(manifest["classes"], calibration["offsets"], strict=True)
    )
    return Calibrator(classes, calibration["temperature"], [offsets.get(c, 0.0) for c in classes])


def _check_bandwidth(reader: AudioReader) -> str:
    """Return the reason why no class can be given, or an empty string."""
    if reader.bandwidth_hz >= MIN_BANDWIDTH_HZ:
        return ""
    return f"the band ends at {reader.bandwidth_hz:.0f} Hz, and the model needs {MIN_BANDWIDTH_HZ}"
