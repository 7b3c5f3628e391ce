"""Frequency lowering: selective by fricative class, or by compression of the whole signal."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from fricative._utils.arrays import FloatArray, IntArray
from fricative.effects.base import (
    Effect,
    OutputGroups,
    Spectra,
    SpectralChange,
    SpectralTransform,
    WindowContext,
    compute_power,
    compute_smoothstep,
    compute_window_power,
    sum_rows,
    validate_below_nyquist,
)
from fricative.errors import UsageError

LoweringMethod = Literal["selective", "compression", "none"]

DEFAULT_CUTOFF_HZ = 2000.0
# Below the minimum, four target bands no longer fit into the 125 Hz bins.
MIN_CUTOFF_HZ, MAX_CUTOFF_HZ = 750, 8000
MAX_SOURCE_HZ = 10_000
# The source band starts at the cutoff, but above a vowel's strongest formants and inside /sh/.
SOURCE_START_RANGE_HZ = (2000, 4000)
LEVEL_CAP_DB = -3.0
# A window counts as a vowel if its formant power is this multiple of its high-band power plus a
# fraction of the speech power. That ends the effect on time where a live decision lags.
FORMANT_RANGE_HZ, VOWEL_RATIO_RANGE, VOWEL_SPEECH_FRACTION = (250, 2000), (2, 8), 0.01
KNEE_RATIO = 0.5  # of the cutoff
EPSILON = 1e-300


class TargetBand(NamedTuple):
    """The band to which a group of phones moves, in fractions of the cutoff."""

    phones: tuple[str, ...]
    low: float
    high: float
    is_peaked: bool
    gain_db: float


# The sibilants keep their order and their peaks. /f/ and /th/ are too weak to move without gain.
TARGET_BANDS = (
    TargetBand(("s", "z"), 0.75, 0.95, True, 0),
    TargetBand(("sh", "zh", "ch", "jh"), 0.52, 0.72, True, 0),
    TargetBand(("th",), 0.30, 0.50, False, 15),
    TargetBand(("f",), 0.10, 0.28, False, 15),
)


def create_lowering(method: LoweringMethod, cutoff: float) -> Effect:
    if method not in (methods := get_args(LoweringMethod)):
        raise UsageError(f"`method` is {method!r}, but must be one of {', '.join(methods)}.")
    if not cutoff >= MIN_CUTOFF_HZ:
        raise UsageError(f"`cutoff` is {cutoff:g} Hz, but must be at least {MIN_CUTOFF_HZ}.")
    if method == "none":
        return Bypass(cutoff)
    return SelectiveLowering(cutoff) if method == "selective" else FrequencyCompression(cutoff)


class _BinMapping(NamedTuple):
    source_starts: IntArray
    """For each target bin, the first of the source bins that merge into it."""
    target_bins: slice
    envelope: FloatArray
    power_gain: float


@dataclass(frozen=True)
class SelectiveLowering:
    """Compresses a fricative's high band into the target band of its class, and adds it there."""

    cutoff: float
    uses_speech_power = True
    gated_cut_db = None

    @property
    def output_groups(self) -> OutputGroups:
        return tuple(band.phones for band in TARGET_BANDS)

    def build_transform(self, frequencies_hz: FloatArray) -> SpectralTransform:
        _validate_cutoff(self.cutoff, frequencies_hz)
        low_hz = np.clip(self.cutoff, *SOURCE_START_RANGE_HZ)
        start, stop = np.searchsorted(
            frequencies_hz, [low_hz, min(MAX_SOURCE_HZ, frequencies_hz[-1])]
        )
        mappings = [self._map_bins(band, stop - start, frequencies_hz[1]) for band in TARGET_BANDS]
        formant_bins = slice(*np.searchsorted(frequencies_hz, FORMANT_RANGE_HZ))
        return partial(_shift_high_band, slice(start, stop), formant_bins, mappings)

    def _map_bins(self, band: TargetBand, source_count: int, bin_width_hz: float) -> _BinMapping:
        start, stop = (round(limit * self.cutoff / bin_width_hz) for limit in (band.low, band.high))
        count = max(stop - start, 1)
        peak = np.sin(np.pi * np.arange(1, count + 1) / (count + 1))
        return _BinMapping(
            source_starts=np.arange(count) * source_count // count,
            target_bins=slice(start, start + count),
            envelope=peak if band.is_peaked else np.ones(count),
            power_gain=10 ** (band.gain_db / 10),
        )


def _shift_high_band(
    source_bins: slice,
    formant_bins: slice,
    mappings: list[_BinMapping],
    spectra: Spectra,
    context: WindowContext,
) -> SpectralChange:
    spectra = spectra.astype(np.complex128)
    high_band = spectra[..., source_bins]
    high_power = compute_window_power(high_band)
    # The fourth power isolates a likely class, and blends classes only when they are close.
    weights = np.square(np.square(context.probabilities))
    weights /= sum_rows(weights)[:, None] + EPSILON
    shifted = np.zeros_like(spectra)
    for mapping, weight in zip(mappings, weights.T, strict=True):
        merged = _merge_bins(high_band, mapping.source_starts) * mapping.envelope
        target_power = mapping.power_gain * weight * high_power
        gain = np.sqrt(target_power / (compute_window_power(merged) + EPSILON))
        shifted[..., mapping.target_bins] += merged * gain[:, None, None]
    speech_power = np.where(np.isnan(context.speech_power), high_power, context.speech_power)
    vowel_ratio = compute_window_power(spectra[..., formant_bins]) / (
        high_power + VOWEL_SPEECH_FRACTION * speech_power + EPSILON
    )
    # A soft cap, below which the temporal envelope is preserved.
    cap = 10 ** (LEVEL_CAP_DB / 10) * speech_power
    gain = np.sqrt(cap / (cap + compute_window_power(shifted) + EPSILON))
    gain *= context.strength * (1 - compute_smoothstep(vowel_ratio, *VOWEL_RATIO_RANGE))
    return SpectralChange(shifted * gain[:, None, None])


@dataclass(frozen=True)
class FrequencyCompression:
    """Above a knee, f maps to knee * (f / knee) ** p, where p maps the band's top to `cutoff`."""

    cutoff: float
    output_groups = ()
    uses_speech_power = False
    gated_cut_db = None

    def build_transform(self, frequencies_hz: FloatArray) -> SpectralTransform:
        _validate_cutoff(self.cutoff, frequencies_hz)
        knee, top = KNEE_RATIO * self.cutoff, min(MAX_SOURCE_HZ, frequencies_hz[-1])
        start, stop, source_stop = np.searchsorted(frequencies_hz, [knee, self.cutoff, top])
        # The inverse map, at the lower boundary of each target bin.
        exponents = np.log(frequencies_hz[start:stop] / knee) / np.log(1 / KNEE_RATIO)
        boundaries_hz = knee * (top / knee) ** exponents
        boundaries_hz[0] = knee
        source_starts = np.minimum(np.searchsorted(frequencies_hz, boundaries_hz), source_stop - 1)

        def compress_spectra(spectra: Spectra, _: WindowContext) -> SpectralChange:
            spectra = spectra.astype(np.complex128)
            change = -spectra
            change[..., :start] = 0
            change[..., start:stop] += _merge_bins(spectra[..., :source_stop], source_starts)
            return SpectralChange(change)

        return compress_spectra


@dataclass(frozen=True)
class Bypass:
    """No lowering, so that the simulated hearing loss can be applied alone."""

    cutoff: float
    output_groups = ()
    uses_speech_power = False
    gated_cut_db = None

    def build_transform(self, frequencies_hz: FloatArray) -> SpectralTransform:
        _validate_cutoff(self.cutoff, frequencies_hz)
        return lambda spectra, _: SpectralChange(np.zeros_like(spectra))


def _merge_bins(spectra: Spectra, starts: IntArray) -> Spectra:
    """Return one bin for each run of bins, with the run's power and the phase of its sum."""
    sums: Spectra = np.add.reduceat(spectra, starts, axis=-1)
    powers = np.add.reduceat(compute_power(spectra), starts, axis=-1)
    sums *= np.sqrt(powers) / np.sqrt(compute_power(sums) + EPSILON)
    return sums


def _validate_cutoff(cutoff: float, frequencies_hz: FloatArray) -> None:
    validate_below_nyquist("cutoff", cutoff, frequencies_hz)
    if cutoff > MAX_CUTOFF_HZ:
        raise UsageError(
            f"`cutoff` is {cutoff:g} Hz, but must be at most {MAX_CUTOFF_HZ}: "
            "above that, fricatives are audible without lowering."
        )
