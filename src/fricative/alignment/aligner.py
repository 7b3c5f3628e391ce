"""Aligns the passages of one recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import soxr

from fricative._utils.arrays import FloatArray
from fricative._utils.diagnostics import emit_warning
from fricative._utils.frame_grid import FRAME_GRID
from fricative.alignment.articulation import Phoneset, parse_phone
from fricative.alignment.confidence import ScoredWord, compute_word_score, flag_words
from fricative.alignment.decoder import AlignedPhone, Alignment, decode_tokens
from fricative.alignment.filter_bank import STEP_SAMPLES, FilterBank
from fricative.alignment.lexicon import Token
from fricative.alignment.sources import Passage
from fricative.alignment.tokenizer import PhoneTokenizer, Tokenizer
from fricative.audio.reader import AudioReader
from fricative.errors import InputError
from fricative.models.network.model import Network
from fricative.models.network.stream import MAX_SAMPLE_MAGNITUDE

MAX_HOURS = 5
STEPS_PER_FRAME = FRAME_GRID.hop_length // STEP_SAMPLES


class RecordingAlignment(NamedTuple):
    words: dict[str, list[ScoredWord]]
    """By speaker, in order of time."""
    untranscribed: list[tuple[float, float]]


class _Features(NamedTuple):
    log_probabilities: FloatArray  # (frames, phones)
    levels: FloatArray  # (steps, bands)


class _TokenizedPassage(NamedTuple):
    start: float
    end: float
    tokens: list[Token]
    speakers: list[str]  # of each token

    @property
    def frames(self) -> slice:
        return slice(*map(FRAME_GRID.to_frame_index, (self.start, self.end)))


@dataclass(frozen=True)
class Aligner:
    network: Network
    tokenizer: Tokenizer

    def align_passages(
        self, passages: Sequence[Passage], signals: Sequence[AudioReader]
    ) -> RecordingAlignment:
        """Align each passage to the one of `signals`, a recording's channels, that it fits best."""
        tokenized = [each for each in map(self._tokenize_passage, passages) if each.tokens]
        if not tokenized:
            raise InputError("its transcript has no words.")
        if signals[0].duration > MAX_HOURS * 3600:
            raise InputError(f"is over the limit of {MAX_HOURS} hours for alignment. Split it.")
        texts = (utterance.text for passage in passages for utterance in passage.utterances)
        phoneset = self.tokenizer.get_phoneset(texts)
        candidates = [self._align_signal(tokenized, audio, phoneset) for audio in signals]
        result, unaligned = RecordingAlignment({}, []), []
        for passage, *alignments in zip(tokenized, *candidates, strict=True):
            if found := [alignment for alignment in alignments if alignment is not None]:
                _add_passage(result, passage, max(found, key=_compute_mean_score), phoneset)
            else:
                unaligned.append(f"{passage.start:.2f} s")
        if not result.words:
            raise InputError("the transcript does not fit the speech: it is too long for its time.")
        if unaligned:
            message = (
                f"{len(unaligned)} of the utterances, first at {unaligned[0]}, are left out: they "
                "are too long for their intervals, or lie outside the recording."
            )
            emit_warning(signals[0].name, message, topic="unaligned utterances")
        return result._replace(words={s: flag_words(words) for s, words in result.words.items()})

    def _tokenize_passage(self, passage: Passage) -> _TokenizedPassage:
        result = _TokenizedPassage(passage.start, passage.end, [], [])
        # Joined, because a note may continue on the next line.
        for speaker, lines in groupby(passage.utterances, lambda utterance: utterance.speaker):
            tokens = self.tokenizer.split_text(" ".join(line.text for line in lines))
            result.tokens.extend(tokens)
            result.speakers.extend([speaker] * len(tokens))
        return result

    def _align_signal(
        self, passages: Sequence[_TokenizedPassage], audio: AudioReader, phoneset: Phoneset
    ) -> list[Alignment | None]:
        log_probabilities, levels = self._compute_features(audio)
        return [
            decode_tokens(
                log_probabilities[each.frames],
                self.network.phones,
                each.tokens,
                levels[each.frames.start * STEPS_PER_FRAME : each.frames.stop * STEPS_PER_FRAME],
                phoneset,
                are_tokens_phones=isinstance(self.tokenizer, PhoneTokenizer),
            )
            for each in passages
        ]

    def _compute_features(self, audio: AudioReader) -> _Features:
        """Run the network and the filter bank in one pass over `audio`."""
        filter_bank = FilterBank(audio.duration)
        resampler = None
        if audio.sample_rate != FRAME_GRID.sample_rate:
            resampler = soxr.ResampleStream(audio.sample_rate, FRAME_GRID.sample_rate, 1)
        sample_count, has_signal = 0, False

        def accumulate_band_powers(samples: FloatArray) -> FloatArray:
            nonlocal sample_count, has_signal
            is_valid = np.abs(samples) < MAX_SAMPLE_MAGNITUDE
            finite = samples if is_valid.all() else np.where(is_valid, samples, np.float32(0))
            sample_count += len(samples)
            has_signal = has_signal or bool(finite.min() < finite.max())
            is_last = sample_count == audio.sample_count
            filter_bank.push(resampler.resample_chunk(finite, is_last) if resampler else finite)
            return samples

        frame_count = FRAME_GRID.to_frame_index(audio.duration) + 2
        log_probabilities = np.empty((frame_count, len(self.network.phones)), np.float32)
        stop = 0
        for block in self.network.iter_frame_blocks(audio, accumulate_band_powers):
            values = self.network.compute_phone_log_probabilities(block.embedding)
            start, stop = stop, stop + len(values)
            log_probabilities[start:stop] = values
        if not has_signal:
            raise InputError("holds no signal, so there is nothing to align.")
        return _Features(log_probabilities[:stop], filter_bank.finish())


def _compute_mean_score(alignment: Alignment) -> float:
    return sum(phone.score for phone in alignment.phones) / len(alignment.phones)


def _add_passage(
    result: RecordingAlignment, passage: _TokenizedPassage, alignment: Alignment, phoneset: Phoneset
) -> None:
    """Append the words of `alignment` in the recording's time, within the passage's bounds."""
    origin = FRAME_GRID.to_seconds(passage.frames.start)

    def convert_time(time: float) -> float:
        return min(max(round(origin + time, 4), passage.start), passage.end)

    groups = groupby(alignment.phones, lambda phone: phone.word_index)
    for word, (_, group) in zip(alignment.words, groups, strict=True):
        phones = [AlignedPhone(convert_time(p.start), convert_time(p.end), *p[2:]) for p in group]
        is_unknown = word.is_predicted or not all(parse_phone(p.label, phoneset) for p in phones)
        score = compute_word_score(phones, phoneset)
        scored = ScoredWord(word.label, phones, score, word.is_predicted, is_unknown)
        result.words.setdefault(passage.speakers[word.token_index], []).append(scored)
    result.untranscribed.extend((origin + a, origin + b) for a, b in alignment.untranscribed)
