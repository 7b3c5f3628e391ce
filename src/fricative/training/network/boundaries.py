"""Moves a coarse aligner's fricative boundaries to where the spectrum changes."""

import numpy as np

from fricative._utils.arrays import IntArray
from fricative._utils.frame_grid import FRAME_GRID
from fricative.alignment.articulation import parse_phone
from fricative.alignment.filter_bank import compute_band_levels
from fricative.alignment.refinement import refine_boundaries
from fricative.models.network.outputs import NO_SPEECH
from fricative.training.network.store import LabelledAudio

# /v/ and /dh/ often have no frication, so their boundaries show no clear spectral change.
SNAPPED_PHONES = ("s", "sh", "f", "th", "z", "zh", "ch", "jh")
MAX_SHIFT = 480


def snap_boundaries(audio: LabelledAudio) -> IntArray:
    """Return the boundaries, with those between a fricative and another phone refined."""
    segments = [
        None if label == NO_SPEECH else parse_phone(label, "arpabet") for label in audio.labels
    ]
    times = audio.boundaries / FRAME_GRID.sample_rate
    refined = refine_boundaries(times, segments, compute_band_levels(audio.samples / 32_768))
    shifts = ((refined - times) * FRAME_GRID.sample_rate).clip(-MAX_SHIFT, MAX_SHIFT)
    is_fricative = np.isin(audio.labels, SNAPPED_PHONES)
    is_snapped = np.pad(is_fricative[1:] != is_fricative[:-1], 1)
    # Under half of each segment, so that the boundaries stay in order.
    limits = np.pad((np.diff(audio.boundaries) - 1) // 2, 1)
    return audio.boundaries + (shifts * is_snapped).clip(-limits[:-1], limits[1:]).astype(np.int64)
