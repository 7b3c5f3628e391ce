"""The processing chain that arrays, files, pipes and streams share."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, get_args

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FrameGrid
from fricative.analysis.model_loading import ModelSource, load_network
from fricative.effects.activity import ActivityLog
from fricative.effects.base import Effect
from fricative.effects.controller import GainController
from fricative.effects.deessing import DEFAULT_SENSITIVITY, DeEssing
from fricative.effects.hearing_loss import HearingLossSimulator
from fricative.effects.limiter import Limiter, compute_peak
from fricative.effects.linking import LinkMode
from fricative.effects.lowering import LoweringMethod, create_lowering
from fricative.effects.overlap_add import OverlapAdd
from fricative.errors import InputError, UsageError
from fricative.models.network.model import Network
from fricative.models.network.outputs import FrameBlock

# Below this bandwidth, most of an /s/ is missing.
MIN_SIBILANT_BANDWIDTH_HZ = 5000
HOPS_PER_SECOND = 250
SAMPLES_PER_BLOCK = 1 << 19


class EffectConfig(NamedTuple):
    """The settings that do not depend on the audio."""

    effect: Effect
    network: Network | None
    link: LinkMode = "auto"
    sensitivity: float = DEFAULT_SENSITIVITY
    outputs_removed: bool = False
    loss_cutoff_hz: float | None = None

    @classmethod
    def from_deessing(
        cls, effect: DeEssing, model: ModelSource, link: LinkMode, *, removed: bool
    ) -> Self:
        return cls(effect, load_network(model), _validate_link(link), effect.sensitivity, removed)

    @classmethod
    def from_lowering(
        cls,
        method: LoweringMethod,
        cutoff: float,
        model: ModelSource,
        link: LinkMode,
        *,
        simulate_loss: bool,
    ) -> Self:
        effect = create_lowering(method, cutoff)
        network = load_network(model) if effect.output_groups else None
        loss_cutoff_hz = cutoff if simulate_loss else None
        return cls(effect, network, _validate_link(link), loss_cutoff_hz=loss_cutoff_hz)


class AnalysedBlock(NamedTuple):
    frames: FloatArray
    """As they were received."""
    finite_frames: FloatArray
    peak: float
    model_output: FrameBlock | None
    """It may cover later blocks too, which then have None."""


class EffectEngine:
    """Maps one track, floats of shape (samples, channels), to output that is aligned with it.

    `downmix` computes the model's input. NaN and infinity pass through unchanged.
    """

    def __init__(
        self,
        config: EffectConfig,
        sample_rate: int,
        channel_count: int,
        downmix: Callable[[FloatArray], FloatArray],
        signal_power: float | None = None,
        logs_activity: bool = False,
    ) -> None:
        effect, network, groups = config.effect, config.network, config.effect.output_groups
        self._downmix = downmix
        grid = FrameGrid(sample_rate, hop_length=sample_rate // HOPS_PER_SECOND)
        self._controller = (
            GainController(network, groups, grid, config.sensitivity) if network else None
        )
        self.activity = ActivityLog([group[0] for group in groups], grid) if logs_activity else None
        self._overlap_add = OverlapAdd(effect, self._controller, grid, channel_count, self.activity)
        self._limiter = Limiter(sample_rate, channel_count)
        self._stages: list[HearingLossSimulator | Limiter] = [self._limiter]
        if cutoff_hz := config.loss_cutoff_hz:
            loss = HearingLossSimulator(cutoff_hz, sample_rate, channel_count, signal_power)
            self._stages.insert(0, loss)
        delay = self._overlap_add.delay + sum(stage.delay for stage in self._stages)
        self.delay = delay if self._overlap_add.is_live else None
        """The maximum number of buffered samples; None with a model that looks ahead."""
        self._nonfinite_blocks: deque[tuple[int, FloatArray]] = deque()
        self._input_count = self._output_count = 0

    def analyse_blocks(self, blocks: Sequence[FloatArray]) -> list[AnalysedBlock]:
        """Run the model once on consecutive `blocks`. This may run ahead, in another thread."""
        analysed = list(map(_inspect_block, blocks))
        if self._controller:
            samples = np.concatenate([self._downmix(block.finite_frames) for block in analysed])
            analysed[0] = analysed[0]._replace(model_output=self._controller.run_model(samples))
        return analysed

    def apply_effect(self, block: AnalysedBlock) -> FloatArray:
        if block.finite_frames is not block.frames:
            self._nonfinite_blocks.append((self._input_count, block.frames.copy()))
        self._input_count += len(block.frames)
        self._limiter.register_input(block.finite_frames, block.peak)
        frames = self._overlap_add.push(block.finite_frames, block.model_output)
        for stage in self._stages:
            frames = stage.push(frames)
        return self._restore_nonfinite(frames)

    def finish(self) -> FloatArray:
        frames = self._overlap_add.finish()
        for stage in self._stages:
            frames = np.concatenate([stage.push(frames), stage.finish()])
        return self._restore_nonfinite(frames)

    def _restore_nonfinite(self, frames: FloatArray) -> FloatArray:
        offset = self._output_count
        self._output_count += len(frames)
        while self._nonfinite_blocks and self._nonfinite_blocks[0][0] < self._output_count:
            start, block = self._nonfinite_blocks.popleft()
            current, later = np.split(block, [self._output_count - start])
            target = frames[start - offset :][: len(current)]
            np.copyto(target, current, where=~np.isfinite(current))
            if len(later):
                self._nonfinite_blocks.appendleft((self._output_count, later))
        return frames


def _inspect_block(frames: FloatArray) -> AnalysedBlock:
    finite_frames = frames
    if not np.isfinite(peak := compute_peak(frames)):
        peak = compute_peak(finite_frames := np.nan_to_num(frames, posinf=0, neginf=0))
    return AnalysedBlock(frames, finite_frames, peak, None)


def _validate_link(link: LinkMode) -> LinkMode:
    if link not in (modes := get_args(LinkMode)):
        raise UsageError(f"`link` is {link!r}, but must be one of {', '.join(modes)}.")
    return link


def validate_bandwidth(bandwidth_hz: float, name: str) -> None:
    if bandwidth_hz < MIN_SIBILANT_BANDWIDTH_HZ:
        raise InputError(
            f"too narrow to hold sibilants: it has no sound above {bandwidth_hz / 1000:.1f} kHz, "
            f"and must reach {MIN_SIBILANT_BANDWIDTH_HZ // 1000} kHz.",
            name,
        )
