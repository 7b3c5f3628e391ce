"""Band levels in steps of 2 ms, the evidence for boundary refinement."""

import math

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.frame_grid import FRAME_GRID
from fricative._utils.jit import compile_kernel
from fricative.manifold.simd import broadcast_scalar, load_vector, store_vector

STEP_SAMPLES = 32
STEP_RATE = FRAME_GRID.sample_rate / STEP_SAMPLES
BAND_EDGES_HZ = np.array(
    [80, 300, 500, 720, 960, 1220, 1500, 1820, 2180, 2580, 3020, 3520, 4100, 4780, 5560, 6440, 7400]
)
# The lanes of one vector, so that the filters' state is in registers.
BAND_COUNT = len(BAND_EDGES_HZ) - 1


def _design_filters() -> FloatArray:
    """Return (gain, a1, a2) of a two-pole band-pass section for each band."""
    edges = 2 * np.pi * BAND_EDGES_HZ / FRAME_GRID.sample_rate
    centres, alpha = (edges[1:] + edges[:-1]) / 2, np.tan(0.7 * np.diff(edges))
    return (np.array([alpha, -2 * np.cos(centres), 1 - alpha]) / (1 + alpha)).astype(np.float32)


_FILTERS = _design_filters()


class FilterBank:
    """Collects the band powers of a 16 kHz signal of about `duration` seconds, block by block."""

    def __init__(self, duration: float) -> None:
        self._powers = np.zeros((math.ceil(duration * STEP_RATE), BAND_COUNT), np.float32)
        self._state = np.zeros((4, BAND_COUNT), np.float32)
        self._sample_count = 0

    def push(self, samples: FloatArray) -> None:
        """Add the next finite `samples`."""
        samples = samples[: len(self._powers) * STEP_SAMPLES - self._sample_count]
        samples = np.ascontiguousarray(samples, np.float32)
        _filter_bands(samples, self._sample_count, _FILTERS, self._state, self._powers)
        self._sample_count += len(samples)

    def finish(self) -> FloatArray:
        """Return the (steps, bands) levels in decibels, with a floor 80 dB below their mean."""
        levels = self._powers
        _smooth_powers(levels, np.float32(2e-8 * levels.sum() / max(levels.size, 1) + 1e-30))
        np.log(levels, out=levels)  # unlike log10, vectorised without AVX-512
        levels *= 10 / math.log(10)
        return levels


def compute_band_levels(samples: FloatArray) -> FloatArray:
    """Return the result of a `FilterBank` for a whole signal."""
    filter_bank = FilterBank(len(samples) / FRAME_GRID.sample_rate)
    filter_bank.push(samples)
    return filter_bank.finish()


@compile_kernel(fastmath={"contract"})
def _filter_bands(
    samples: FloatArray, offset: int, filters: FloatArray, state: FloatArray, powers: FloatArray
) -> None:
    """Pass `samples` twice through each band's section, and add their energy to `powers`."""
    gain, a1, a2 = (
        load_vector(filters, 0),
        load_vector(filters, BAND_COUNT),
        load_vector(filters, 2 * BAND_COUNT),
    )
    z1, z2 = load_vector(state, 0), load_vector(state, BAND_COUNT)
    z3, z4 = load_vector(state, 2 * BAND_COUNT), load_vector(state, 3 * BAND_COUNT)
    energy, negative_gain = broadcast_scalar(0.0), 0.0 - gain
    for index in range(len(samples)):
        position = offset + index
        # The dither keeps the state out of the slow denormal range in digital silence.
        sample = samples[index] + np.float32(1e-12) * np.float32(position * 7919 % 13)
        first = gain * sample + z1
        z1, z2 = z2 - a1 * first, negative_gain * sample - a2 * first
        second = gain * first + z3
        z3, z4 = z4 - a1 * second, negative_gain * first - a2 * second
        energy += second * second
        if (position + 1) % STEP_SAMPLES == 0 or index == len(samples) - 1:
            row_offset = position // STEP_SAMPLES * BAND_COUNT
            store_vector(powers, row_offset, load_vector(powers, row_offset) + energy)
            energy = broadcast_scalar(0.0)
    for row, values in enumerate((z1, z2, z3, z4)):
        store_vector(state, row * BAND_COUNT, values)


@compile_kernel()
def _smooth_powers(powers: FloatArray, floor: np.float32) -> None:
    """Apply the kernel (1, 2, 1) along the steps and add `floor`, in place."""
    previous = np.zeros(BAND_COUNT, np.float32)
    for step in range(len(powers)):
        following = min(step + 1, len(powers) - 1)
        for band in range(BAND_COUNT):
            current = powers[step, band]
            powers[step, band] += current + previous[band] + powers[following, band] + floor
            previous[band] = current
