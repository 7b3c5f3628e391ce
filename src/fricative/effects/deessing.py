"""Attenuation of the high band of sibilants, by a fixed or an adaptive amount."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative.effects.base import (
    Spectra,
    SpectralChange,
    SpectralTransform,
    WindowContext,
    compute_power,
    compute_smoothstep,
    sum_rows,
    validate_below_nyquist,
)
from fricative.errors import UsageError

SIBILANT_GROUPS = (("s", "z"), ("sh", "zh", "ch", "jh"))
SIBILANTS = tuple(phone for group in SIBILANT_GROUPS for phone in group)
DEFAULT_AMOUNT_DB, DEFAULT_FREQUENCY_HZ, DEFAULT_SENSITIVITY = 7.0, 4000.0, 0.5
DEFAULT_ADAPTIVE_AMOUNT_DB, DEFAULT_THRESHOLD_DB = 20.0, -12.0
SHELF_START_RATIO = 0.6  # of the frequency at which the attenuation is full
MAX_AMOUNT_DB = 40
MIN_FREQUENCY_HZ = 1000
# A sibilant's level is its power above the lower limit, and its frequency is where all but
# `EDGE_POWER_FRACTION` of that power lies above.
SIBILANT_RANGE_HZ, EDGE_POWER_FRACTION = (2000, 8000), 0.05
SMOOTHING_WINDOWS = 5  # 24 ms
EPSILON = 1e-30


@dataclass(frozen=True)
class DeEssing:
    """A zero-phase high shelf on sibilants. The fields are those of `deess`."""

    amount: float | None = None
    frequency: float | None = None
    adaptive: bool = False
    threshold: float | None = None
    sensitivity: float = DEFAULT_SENSITIVITY
    output_groups = SIBILANT_GROUPS

    def __post_init__(self) -> None:
        if self.amount is not None and not 0 <= self.amount <= MAX_AMOUNT_DB:
            raise UsageError(
                f"`amount` is {self.amount:g}, but must be a cut of 0 to {MAX_AMOUNT_DB} dB."
            )
        if self.frequency is not None and not self.frequency >= MIN_FREQUENCY_HZ:
            raise UsageError(
                f"`frequency` is {self.frequency:g} Hz, but must be at least {MIN_FREQUENCY_HZ}."
            )
        if not 0 <= self.sensitivity <= 1:
            raise UsageError(f"`sensitivity` is {self.sensitivity:g}, but must be from 0 to 1.")
        if self.threshold is not None and not self.adaptive:
            raise UsageError("`threshold` applies only with `adaptive=True`.")
        if self.threshold is not None and not isfinite(self.threshold):
            raise UsageError(f"`threshold` is {self.threshold}, but must be a number of dB.")

    @property
    def uses_speech_power(self) -> bool:
        return self.adaptive

    @property
    def gated_cut_db(self) -> float:
        default_db = DEFAULT_ADAPTIVE_AMOUNT_DB if self.adaptive else DEFAULT_AMOUNT_DB
        return default_db if self.amount is None else self.amount

    def build_transform(self, frequencies_hz: FloatArray) -> SpectralTransform:
        corner_hz = self.frequency or DEFAULT_FREQUENCY_HZ
        validate_below_nyquist("frequency", corner_hz, frequencies_hz)
        if self.adaptive:
            return _AdaptiveShelf(self, frequencies_hz)
        amount_db, shelf = self.gated_cut_db, _compute_shelf(frequencies_hz, corner_hz)
        return lambda spectra, context: _apply_shelf(spectra, shelf, amount_db * context.strength)


class _AdaptiveShelf:
    """Cuts a sibilant by its excess over the surrounding speech, from its own lower edge."""

    def __init__(self, settings: DeEssing, frequencies_hz: FloatArray) -> None:
        self._max_cut_db, threshold = settings.gated_cut_db, settings.threshold
        self._threshold_db = DEFAULT_THRESHOLD_DB if threshold is None else threshold
        self._frequency_hz, self._frequencies_hz = settings.frequency, frequencies_hz
        self._first_bin = int(np.searchsorted(frequencies_hz, SIBILANT_RANGE_HZ[0]))
        bin_count = len(frequencies_hz) - self._first_bin
        self._recent_power: FloatArray = np.zeros((SMOOTHING_WINDOWS - 1, bin_count))
        self._recent_indices = np.full(SMOOTHING_WINDOWS - 1, -SMOOTHING_WINDOWS)
        self._last_speech_power = np.nan

    def __call__(self, spectra: Spectra, context: WindowContext) -> SpectralChange:
        band_power = sum_rows(compute_power(spectra[..., self._first_bin :]).transpose(0, 2, 1))
        cumulative_power = self._smooth_power(band_power, context).cumsum(axis=1)
        level = cumulative_power[:, -1]
        speech_power = self._fill_speech_power(context.speech_power)
        excess_db = 10 * np.log10((level + EPSILON) / (speech_power + EPSILON)) - self._threshold_db
        # Until speech has been found, there is no reference, so the fixed cut applies.
        cut_db = np.nan_to_num(excess_db, nan=DEFAULT_AMOUNT_DB).clip(0, self._max_cut_db)
        edge_bins = (cumulative_power < EDGE_POWER_FRACTION * level[:, None]).sum(axis=1)
        edge_hz = self._frequencies_hz[self._first_bin + edge_bins].clip(*SIBILANT_RANGE_HZ)
        shelf = _compute_shelf(self._frequencies_hz, self._frequency_hz or edge_hz[:, None])
        return _apply_shelf(spectra, shelf, cut_db * context.strength)

    def _smooth_power(self, power: FloatArray, context: WindowContext) -> FloatArray:
        """Average each window's spectrum with those just before it in the same sibilant."""
        powers = np.concatenate([self._recent_power, power])
        indices = np.concatenate([self._recent_indices, context.indices])
        self._recent_power, self._recent_indices = powers[len(power) :], indices[len(power) :]
        total, count = np.zeros(power.shape), np.zeros(len(power))
        for offset in range(SMOOTHING_WINDOWS):
            rows = slice(offset, offset + len(power))
            is_recent = context.indices - indices[rows] < SMOOTHING_WINDOWS
            total += powers[rows] * is_recent[:, None]
            count += is_recent
        return total / count[:, None]

    def _fill_speech_power(self, speech_power: FloatArray) -> FloatArray:
        """Replace NaN by the last known value, so that the cut of a long sibilant stays steady."""
        values = np.append(self._last_speech_power, speech_power)
        values = values[np.maximum.accumulate(np.arange(len(values)) * ~np.isnan(values))]
        self._last_speech_power = values[-1]
        return values[1:]


def _compute_shelf(frequencies_hz: FloatArray, corner_hz: float | FloatArray) -> FloatArray:
    """Return the fraction of the cut, in dB, that applies at each frequency."""
    return compute_smoothstep(frequencies_hz / corner_hz, SHELF_START_RATIO, 1)


def _apply_shelf(spectra: Spectra, shelf: FloatArray, cut_db: FloatArray) -> SpectralChange:
    exponents = (-np.log(10) / 20 * cut_db[:, None] * shelf).astype(spectra.real.dtype)
    return SpectralChange(spectra * (np.exp(exponents) - 1)[:, None], cut_db)
