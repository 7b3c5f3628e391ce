"""Grouping of channels into tracks: a stereo image is one track, and each speaker's is another.

The channels of one image rise and fall together, so their level difference varies little.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative.effects.base import sum_rows

LinkMode = Literal["auto", "all", "none"]
type ChannelGroup = tuple[int, ...]
"""Channel indices, from 0."""

WINDOW_SECONDS, SAMPLE_STRIDE = 0.1, 8
# Relative to each channel's peak: a window is compared if either channel exceeds the first
# level, and no level counts as lower than the second.
ACTIVE_POWER_RATIO, FLOOR_POWER_RATIO = 1e-3, 1e-5
MAX_LINKED_RANGE_DB = 20
# At each end of that range, this many windows are outliers.
MIN_OUTLIER_COUNT, OUTLIER_FRACTION = 2, 0.002


def get_window_length(sample_rate: int) -> int:
    return SAMPLE_STRIDE * round(WINDOW_SECONDS * sample_rate / SAMPLE_STRIDE)


def compute_window_powers(frames: FloatArray, window_length: int) -> FloatArray:
    """Return the power of the first difference, (windows, channels), in the complete windows."""
    stop = len(frames) // window_length * window_length
    with np.errstate(invalid="ignore", over="ignore"):
        # In the input's order, NumPy's inner loop would run over the few channels.
        later, earlier = frames[1:stop:SAMPLE_STRIDE].T, frames[:stop:SAMPLE_STRIDE].T
        differences = np.subtract(later, earlier, order="C")
        shape = frames.shape[1], -1, window_length // SAMPLE_STRIDE
        powers = sum_rows(np.square(differences).reshape(shape)).T
    return np.nan_to_num(powers, posinf=0).astype(np.float64)


def split_groups(groups: Sequence[ChannelGroup], powers: FloatArray) -> list[ChannelGroup]:
    """Split each of `groups` into the channels whose `powers` vary together."""
    peaks = powers.max(axis=0, initial=0)
    levels_db = 10 * np.log10(powers + FLOOR_POWER_RATIO * peaks + 1e-30)
    is_active = powers > ACTIVE_POWER_RATIO * peaks

    def is_linked(first: int, second: int) -> bool:
        rows = is_active[:, first] | is_active[:, second]
        differences = np.sort(levels_db[rows, first] - levels_db[rows, second])
        count = max(MIN_OUTLIER_COUNT, int(OUTLIER_FRACTION * len(differences)))
        inliers = differences[count:-count]
        return not len(inliers) or inliers[-1] - inliers[0] <= MAX_LINKED_RANGE_DB

    result: list[ChannelGroup] = []
    for group in groups:
        while group:
            result.append(tuple(index for index in group if is_linked(group[0], index)))
            group = tuple(index for index in group if index not in result[-1])
    return sorted(result)
