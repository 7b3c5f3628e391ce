"""The effect interface, and array functions that the effects share."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from fricative._utils.arrays import FloatArray, IntArray
from fricative.errors import UsageError

type Spectra = np.ndarray[Any, np.dtype[np.complexfloating[Any, Any]]]
"""(windows, channels, bins). Phase refers to the window's centre; power sums to the signal's."""
type OutputGroups = tuple[tuple[str, ...], ...]


class WindowContext(NamedTuple):
    """Side information for a batch of windows."""

    indices: IntArray
    strength: FloatArray
    """Of the effect, from 0 to 1."""
    probabilities: FloatArray
    """(windows, output groups)"""
    speech_power: FloatArray
    """The power of the surrounding speech, summed over channels; NaN where there is none."""


class SpectralChange(NamedTuple):
    spectra: Spectra
    """To add to the input."""
    cut_db: FloatArray | None = None
    """The attenuation of each window, for an effect that attenuates."""


type SpectralTransform = Callable[[Spectra, WindowContext], SpectralChange]


class Effect(Protocol):
    """A window's result must be bit-identical in any batch, which rules out matrix products."""

    @property
    def output_groups(self) -> OutputGroups:
        """The model outputs that activate it. With none it is always active, and no model runs."""

    @property
    def uses_speech_power(self) -> bool: ...

    @property
    def gated_cut_db(self) -> float | None:
        """The largest cut, if a `SibilantGate` corrects the strength."""

    def build_transform(self, frequencies_hz: FloatArray) -> SpectralTransform:
        """Return the transform for these bins. Raise `UsageError` if the sample rate is too low."""


def compute_smoothstep(values: FloatArray, low: float, high: float) -> FloatArray:
    """Return 0 up to `low`, 1 from `high`, and a cubic transition between them."""
    fraction = np.clip((values - low) / (high - low), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)


def compute_power(spectra: Spectra) -> FloatArray:
    return spectra.real * spectra.real + spectra.imag * spectra.imag


def compute_window_power(spectra: Spectra) -> FloatArray:
    """Return the power of each window, summed over channels and bins."""
    return sum_rows(compute_power(spectra).reshape(len(spectra), -1))


def compute_running_max(values: np.ndarray, length: int) -> np.ndarray:
    """Return the maximum of each range of `length` consecutive values."""
    covered = 1
    while step := min(covered, length - covered):
        values = np.maximum(values[step:], values[:-step])
        covered += step
    return values


def sum_rows(values: FloatArray) -> FloatArray:
    """Sum along the last axis, with a rounding that does not depend on the memory layout."""
    return np.ascontiguousarray(values).sum(axis=-1)


def validate_below_nyquist(parameter: str, value_hz: float, frequencies_hz: FloatArray) -> None:
    if not value_hz < frequencies_hz[-1]:
        raise UsageError(
            f"`{parameter}` is {value_hz:g} Hz, but must be below half the sample rate, "
            f"{frequencies_hz[-1]:g} Hz."
        )
