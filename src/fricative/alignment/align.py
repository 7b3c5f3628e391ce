"""Recordings and their transcripts to TextGrids."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from fricative._utils.diagnostics import emit_note, emit_warning
from fricative._utils.output_paths import validate_output_paths
from fricative.alignment.aligner import Aligner, RecordingAlignment
from fricative.alignment.confidence import compute_transcript_score, describe_doubt
from fricative.alignment.sources import (
    TIER_SUFFIXES,
    Units,
    get_audio_info,
    list_files,
    read_passages,
)
from fricative.alignment.textgrid_output import (
    build_tiers,
    remove_aligned_tiers,
    rename_conflicting_tiers,
)
from fricative.alignment.tokenizer import PhoneTokenizer, Tokenizer, WordTokenizer
from fricative.analysis.job import Job
from fricative.analysis.model_loading import ModelSource, load_network
from fricative.analysis.runner import run_job
from fricative.audio.reader import AudioReader
from fricative.corpus.corpus import CorpusSource, resolve_corpus
from fricative.corpus.mirroring import get_output_path, map_output_paths
from fricative.corpus.options import PathLike, TierSelector
from fricative.corpus.recording import Recording
from fricative.errors import InputError, UsageError, require_extra
from fricative.labels.formats.registry import read_tiers
from fricative.labels.formats.textgrid_writer import write_textgrid
from fricative.labels.tiers import Tier
from fricative.tables.schema import RowSchema
from fricative.tables.table import Table

SUFFIX = ".TextGrid"
MAX_LISTED_WORDS = 10


class AlignedRecording(NamedTuple):
    file: str
    speaker: str
    textgrid: str
    words: int
    unknown_words: str | None
    doubt: str | None
    score: float
    word_scores: str
    flagged_words: str | None


class _Result(NamedTuple):
    row: AlignedRecording
    tiers: list[Tier]
    duration: float


def align(
    source: CorpusSource,
    folder: PathLike,
    *,
    dictionary: PathLike | None = None,
    units: Units = "words",
    model: ModelSource = "default",
    force: bool = False,
    labels: PathLike | None = None,
    tier: TierSelector = None,
    channel: int | None = None,
    speakers: PathLike | None = None,
    speaker_from: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Align each recording with its transcript, and write a TextGrid with words and phones.

    Parameters
    ----------
    source : path-like, iterable of path-like, or Corpus
        Audio files or directories. A transcript has its recording's name: plain text, timed
        columns, subtitles, or a TextGrid or ELAN file with utterance tiers.
    folder : path-like
        The output directory, laid out as `source` is. It may be `source` itself. For one
        recording, a path that ends in .TextGrid is the file to write.
    dictionary : path-like, optional
        Pronunciations in the format of the Montreal Forced Aligner or of CMUdict. A dictionary in
        ARPAbet extends the English lexicon, and one in IPA replaces it.
    units : {"words", "phones"}, default "words"
        With "phones", a transcript is phones in ARPAbet or IPA, separated by spaces.
    model : str, path-like or model, default "default"
        The network whose phone probabilities are used.
    force : bool, default False
        Align a recording again although its TextGrid exists. The user's own tiers are kept.
    labels : path-like, optional
        A transcript, or a directory of them. Default: the files beside the audio.
    tier : str or sequence of str, optional
        The names or numbers of the utterance tiers. Default: inferred.
    channel, speakers, speaker_from, jobs, scheduler
        Reading options; see `Corpus`.

    Returns
    -------
    Table
        One row for each TextGrid written: `file`, `speaker`, `textgrid`, the number of `words`, the
        `unknown_words` that the dictionary lacks, any `doubt` about the transcript, its mean phone
        `score`, the `word_scores` as "word=score" separated by spaces, and the `flagged_words`.
        A score of 0 is a perfect fit.

    Examples
    --------
    >>> table = fricative.align("examples/soup.wav", tmp_path)
    >>> [word.label for word in fricative.read_labels(table[0].textgrid).words][:2]
    ['she', 'thought']
    """
    corpus = resolve_corpus(source, locals())
    aligner = Aligner(load_network(model), _create_tokenizer(dictionary, units))
    if any(recording.path is None for recording in corpus):
        raise UsageError("`source` must be recordings on disk, with their transcripts.")
    targets = map_output_paths(corpus, Path(folder), SUFFIX)
    inputs = [path for path in corpus.list_input_paths() if path.suffix.lower() != SUFFIX.lower()]
    # An earlier TextGrid may hold corrections. With nothing else to do, say that it takes `force`.
    is_done = all(target.exists() for target in targets.values())
    validate_output_paths(targets.values(), inputs, force=force or not is_done)

    task = _AlignmentTask(aligner, units, Path(folder).absolute(), force)
    rows = []
    job = Job(task, "Aligning", releases_gil=True, splits_channels=False)
    # The matrix products are small, and idle BLAS threads would spin on the workers' cores.
    with threadpool_limits(1, "blas"):
        for recording, result in run_job(corpus, job):
            if result is None:
                corpus.tally.resumed += 1
                continue
            write_textgrid(targets[recording.name], result.tiers, result.duration, force=force)
            rows.append(result.row._replace(textgrid=str(targets[recording.name])))
    return corpus.join_metadata(RowSchema(AlignedRecording).stream(rows)).collect()


def _create_tokenizer(dictionary: PathLike | None, units: Units) -> Tokenizer:
    if units not in ("words", "phones"):
        raise UsageError(f"`units` is {units!r}; choose words or phones.")
    if units == "phones":
        if dictionary is not None:
            raise UsageError("`dictionary` does not apply when `units` is phones.")
        return PhoneTokenizer()
    if dictionary is not None:
        return WordTokenizer.from_file(Path(dictionary))
    require_extra("align", "gruut_lang_en", "inflect")
    return WordTokenizer()


@dataclass(frozen=True)
class _AlignmentTask:
    aligner: Aligner
    units: Units
    output: Path
    force: bool

    def __call__(self, recording: Recording) -> _Result | None:
        """Return None for a recording whose TextGrid is kept."""
        target = get_output_path(recording, self.output, SUFFIX)
        if target.exists() and not self.force:
            self._report_existing_textgrid(recording, target)
            return None
        transcript_path, passages = read_passages(recording, self.units)
        tiers = _read_user_tiers(recording, transcript_path, target)
        alignment = self.aligner.align_passages(passages, _list_signals(recording))
        tiers += build_tiers(alignment.words, has_word_tier=self.units == "words")
        return _Result(_summarize_alignment(recording, alignment), tiers, recording.sound.duration)

    def _report_existing_textgrid(self, recording: Recording, target: Path) -> None:
        if any(path.stat().st_mtime > target.stat().st_mtime for path in recording.input_paths):
            message = "its TextGrid is kept, though older than its files. Pass `force` to realign."
            emit_warning(recording.name, message, topic="older TextGrid")
        elif _is_input(target, recording) and not recording.has_labels:
            message = "its TextGrid is kept, but has no phones. Pass `force` to add them."
            emit_warning(recording.name, message, topic="unaligned TextGrid")


def _list_signals(recording: Recording) -> list[AudioReader]:
    """Return each speaker's channel, and their mix for a passage in which several speak."""
    if recording.sound.channel_count == 1:
        return [recording.sound]
    from fricative.analysis.channels.tracks import split_recording

    views = split_recording(recording)
    signals = [view.sound for view in views]
    if len(views) > 1:
        channels = [view.track.channel for view in views if view.track]
        signals.append(recording.sound.select_channels(channels))
    return signals


def _is_input(path: Path, recording: Recording) -> bool:
    return path.exists() and any(path.samefile(file.path) for file in recording.label_files)


def _read_user_tiers(recording: Recording, transcript_path: Path, target: Path) -> list[Tier]:
    """Return the tiers of the recording's TextGrid, and those added to an earlier output."""
    audio_info = get_audio_info(recording)
    files = list_files(recording, TIER_SUFFIXES)
    tiers: list[Tier] = []
    for file in files:
        if file.path.suffix.lower() == SUFFIX.lower() or file.path == transcript_path:
            found = read_tiers(file.path, file.name, audio_info)
            is_target = target.exists() and target.samefile(file.path)
            tiers = _merge_tiers(tiers, remove_aligned_tiers(found) if is_target else found)
    if target.exists() and not _is_input(target, recording):
        with suppress(InputError):  # `force` replaces a damaged output
            earlier = read_tiers(target, str(target), audio_info)
            tiers = _merge_tiers(tiers, remove_aligned_tiers(earlier))
    return tiers


def _merge_tiers(tiers: list[Tier], others: list[Tier]) -> list[Tier]:
    names = {tier.name for tier in tiers}
    return tiers + [tier for tier in rename_conflicting_tiers(others) if tier.name not in names]


def _summarize_alignment(recording: Recording, alignment: RecordingAlignment) -> AlignedRecording:
    """Warn of whatever needs review, and return the recording's row."""
    spoken = (word for words in alignment.words.values() for word in words)
    words = sorted(spoken, key=lambda word: word.start)
    flagged = [word for word in words if word.is_flagged]
    unknown = [word for word in words if word.is_unknown]
    if predicted := _format_words(word.text for word in unknown if word.is_predicted):
        message = f"not in the dictionary, so predicted from the spelling: {predicted}."
        emit_note(recording.name, message, topic="predicted words")
    if missing := _format_words(word.text for word in unknown if not word.is_predicted):
        message = f"no known pronunciation, so aligned as unknown speech: {missing}."
        emit_warning(recording.name, message, topic="unknown words")
    if doubt := describe_doubt(words, alignment.untranscribed):
        message = f"the transcript may not be what is said: {doubt}."
        emit_warning(recording.name, message, topic="doubtful transcript")
    if flagged:
        listed = _format_words(f"{word.text} at {word.start:.2f} s" for word in flagged)
        emit_note(recording.name, f"flagged as a poor fit: {listed}.", topic="flagged words")
    return AlignedRecording(
        file=recording.name,
        speaker=recording.speaker,
        textgrid="",
        words=len(words),
        unknown_words=" ".join(sorted({word.text for word in unknown})) or None,
        doubt=doubt,
        score=round(compute_transcript_score(words), 3),
        word_scores=" ".join(f"{word.text}={word.score:z.2f}" for word in words),
        flagged_words=" ".join(word.text for word in flagged) or None,
    )


def _format_words(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    excess = len(distinct) - MAX_LISTED_WORDS
    return ", ".join(distinct[:MAX_LISTED_WORDS]) + f" and {excess} more" * (excess > 0)
