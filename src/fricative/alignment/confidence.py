"""Word scores, and the flags for words and transcripts that do not fit the speech."""

import math
import statistics
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from fricative._utils.frame_grid import FRAME_GRID
from fricative.alignment.articulation import Phoneset, parse_phone
from fricative.alignment.decoder import AlignedPhone

# A network rarely mistakes a sibilant, so a mismatch there is stronger evidence.
SIBILANT_WEIGHT = 4.5
MAX_EVIDENCE_FRAMES = 12  # or slow speech would score lower
# About the 1st percentile of correct words on `train`.
MIN_WORD_SCORE = -2.0
# With this many words, a flag also requires a score far below the recording's median.
MIN_WORDS_FOR_MEDIAN, MEDIAN_RATIO = 30, 2.5
MIN_MEAN_PHONE_SCORE = -1.7
MIN_FLAGGED_RUN = 5
MIN_UNTRANSCRIBED_SECONDS = 0.5
MAX_UNKNOWN_FRACTION, MIN_UNKNOWN_COUNT = 0.5, 4


class ScoredWord(NamedTuple):
    text: str
    phones: list[AlignedPhone]
    score: float
    is_predicted: bool
    is_unknown: bool
    """Whether the dictionary lacks the word, with or without a predicted pronunciation."""
    is_flagged: bool = False

    @property
    def start(self) -> float:
        return self.phones[0].start

    @property
    def end(self) -> float:
        return self.phones[-1].end


def compute_word_score(phones: Sequence[AlignedPhone], phoneset: Phoneset) -> float:
    """Return minus the root mean square of the phones' weighted misfits; 0 is a perfect fit."""
    return -math.sqrt(statistics.fmean(_compute_misfit(phone, phoneset) ** 2 for phone in phones))


def _compute_misfit(phone: AlignedPhone, phoneset: Phoneset) -> float:
    """A long mismatch is stronger evidence than a short one, which may be a reduction."""
    segments = parse_phone(phone.label, phoneset)
    weight = SIBILANT_WEIGHT if segments and segments[-1].is_sibilant else 1
    frame_count = (phone.end - phone.start) * FRAME_GRID.frame_rate
    return -phone.score * weight * math.sqrt(min(frame_count / MAX_EVIDENCE_FRAMES, 1))


def flag_words(words: Sequence[ScoredWord]) -> list[ScoredWord]:
    """Set `is_flagged` on the words of one speaker that fit badly."""
    threshold = MIN_WORD_SCORE
    if len(words) >= MIN_WORDS_FOR_MEDIAN:
        threshold = min(threshold, MEDIAN_RATIO * statistics.median(word.score for word in words))
    return [word._replace(is_flagged=True) if word.score < threshold else word for word in words]


def compute_transcript_score(words: Sequence[ScoredWord]) -> float:
    return statistics.fmean(phone.score for word in words for phone in word.phones)


def describe_doubt(
    words: Sequence[ScoredWord], untranscribed: Sequence[tuple[float, float]]
) -> str | None:
    """Return why the transcript as a whole may not match the speech, or None."""
    reasons = []
    unknown_count = sum(word.is_unknown for word in words)
    if unknown_count >= max(MIN_UNKNOWN_COUNT, MAX_UNKNOWN_FRACTION * len(words)):
        reasons.append(
            f"{unknown_count} of its {len(words)} words are not in the dictionary, so it may be in "
            "another language"
        )
    elif (score := compute_transcript_score(words)) < MIN_MEAN_PHONE_SCORE:
        reasons.append(
            f"its phones fit the speech badly (mean score {score:.1f}), so it may be in another "
            "language or belong to another recording"
        )
    elif run := _find_flagged_run(words):
        reasons.append(
            f"{len(run)} words in a row, from {run[0].start:.1f} s, fit the speech badly"
        )
    if spans := [span for span in untranscribed if span[1] - span[0] >= MIN_UNTRANSCRIBED_SECONDS]:
        seconds = sum(end - start for start, end in spans)
        reasons.append(f"it omits {seconds:.1f} s of speech, first at {min(spans)[0]:.1f} s")
    return "; ".join(reasons) or None


def _find_flagged_run(words: Sequence[ScoredWord]) -> list[ScoredWord] | None:
    runs = (list(run) for is_flagged, run in groupby(words, lambda w: w.is_flagged) if is_flagged)
    return next((run for run in runs if len(run) >= MIN_FLAGGED_RUN), None)
