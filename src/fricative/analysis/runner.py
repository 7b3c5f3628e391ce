"""Runs a job over a corpus, isolating each recording's failure and counting the outcomes."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from fricative._utils.checkpoints import get_checkpoint_store
from fricative._utils.diagnostics import Diagnostic
from fricative._utils.progress import track_progress
from fricative.analysis.backends import map_recordings
from fricative.analysis.job import Job, Outcome, describe_error
from fricative.analysis.journal import Journal, compute_fingerprint
from fricative.corpus.corpus import Corpus
from fricative.corpus.recording import NO_LABELS_TOPIC, Recording
from fricative.corpus.statistics import RunStatistics
from fricative.corpus.track import Track
from fricative.errors import InputError
from fricative.labels.tiers import NoLabelsError
from fricative.tables.schema import RowSchema
from fricative.tables.stream import RowStream


def run[Result](
    corpus: Corpus, work: Callable[[Recording], Result], *, description: str
) -> Iterator[tuple[Recording, Result]]:
    """Apply a function to every recording of a corpus.

    Parameters
    ----------
    corpus : Corpus
        The recordings. Its `jobs`, `scheduler` and `on_error` apply, and its `tally` is updated.
    work : callable
        A picklable function of one recording, which has `name`, `sound`, `phones` and `words`.
    description : str
        The label of the progress bar.

    Yields
    ------
    recording, result
        In corpus order, without the recordings that failed. A recording with a speaker on each of
        several channels gives one item for each; `recording.channel` is its number.

    Examples
    --------
    >>> from fricative.analysis.runner import run
    >>> corpus = fricative.Corpus("examples/soup.wav")
    >>> for recording, rate in run(corpus, lambda r: r.sound.sample_rate, description="Reading"):
    ...     print(recording.name, rate)
    examples/soup.wav 22050
    """
    return run_job(corpus, Job(work, description))


def run_job[Result](
    corpus: Corpus, job: Job[Result], *, journal: Journal | None = None
) -> Iterator[tuple[Recording, Result]]:
    """Yield the successful results in corpus order, applying the corpus's error policy.

    A result that is resumed from `journal` has been through JSON, so its tuples are lists.
    """
    policy, first_error = corpus.options.on_error, None
    raises_at_once = policy == "raise" or (policy == "auto" and len(corpus) == 1)
    with closing(iter_outcomes(corpus, job, journal=journal)) as outcomes:
        for recording, outcome in outcomes:
            if outcome.error is None:
                corpus.tally.report_diagnostics(outcome.diagnostics)
                for track, result in outcome.results:
                    yield recording.select_track(track), result
            elif raises_at_once:
                corpus.tally.report_diagnostics(outcome.diagnostics)
                raise outcome.error
            else:
                corpus.tally.report_diagnostics(list_diagnostics(recording, outcome))
                first_error = first_error or outcome.error
    if first_error and policy == "auto" and not corpus.tally.done:
        raise first_error


def tabulate_job[Record: tuple[Any, ...]](
    corpus: Corpus,
    job: Job[list[Record]],
    schema: RowSchema[Record],
    *,
    journal: Journal | None = None,
) -> RowStream:
    """Stream the records of every recording as rows, followed by `channel` and the metadata."""
    results = run_job(corpus, job, journal=journal)
    flatten = schema.flatten
    rows = ((*flatten(r), view.channel) for view, records in results for r in records)
    return corpus.join_metadata(RowStream((*schema.columns, "channel"), rows))


def iter_outcomes[Result](
    corpus: Corpus, job: Job[Result], *, journal: Journal | None = None
) -> Generator[tuple[Recording, Outcome[Result]]]:
    """Yield `(recording, outcome)` in corpus order, and count them in a new `corpus.tally`."""
    recordings = corpus.list_recordings(with_labels=job.reads_labels)
    statistics = corpus.tally = _initialize_statistics(corpus, job)
    if not corpus.options.scheduler:  # A cluster's workers may not share the output directory.
        job = replace(job, checkpoints=get_checkpoint_store())
    if journal is not None:
        outcomes = _resume_outcomes(corpus, job, recordings, journal)
    else:
        outcomes = map_recordings(job, recordings, corpus.options)
    tracked = track_progress(outcomes, job.description, len(recordings))
    for recording, outcome in zip(recordings, tracked, strict=True):
        if outcome.error is None:
            statistics.done += 1
            statistics.done_names.append(recording.name)
        elif describe_error(outcome.error, recording).level == "error":
            statistics.failed += 1
        else:
            statistics.skipped += 1
        if statistics.paired and _is_paired(recording) and _lacks_labels(outcome):
            statistics.paired -= 1
        yield recording, outcome


def list_diagnostics(recording: Recording, outcome: Outcome[Any]) -> list[Diagnostic]:
    """Return the outcome's diagnostics, followed by its error if it has one."""
    errors = [] if outcome.error is None else [describe_error(outcome.error, recording)]
    return outcome.diagnostics + errors


def _initialize_statistics(corpus: Corpus, job: Job[Any]) -> RunStatistics:
    """Count and report what discovery found. Raises `InputError` if it found no recording."""
    index = corpus.get_index(with_labels=job.reads_labels)
    errors = [diagnostic for diagnostic in index.diagnostics if diagnostic.level == "error"]
    if errors and (not index.recordings or corpus.options.on_error == "raise"):
        raise InputError(errors[0].message, errors[0].path)
    if not index.recordings:
        raise InputError("no recordings found.", corpus.name)
    statistics = RunStatistics(
        found=len(index.recordings),
        paired=sum(map(_is_paired, index.recordings)) if job.reads_labels else None,
        duplicates=index.duplicate_count,
        failed=len(errors),
    )
    for diagnostic in index.diagnostics:
        statistics.report_diagnostics([diagnostic])
    return statistics


def _is_paired(recording: Recording) -> bool:
    return bool(recording.label_files or recording.assigned_labels or recording.transcript_listings)


def _lacks_labels(outcome: Outcome[Any]) -> bool:
    """Return whether the paired file held no labels, as with a transcript."""
    is_reported = any(diagnostic.topic == NO_LABELS_TOPIC for diagnostic in outcome.diagnostics)
    return is_reported or isinstance(outcome.error, NoLabelsError)


def _resume_outcomes(
    corpus: Corpus, job: Job[Any], recordings: Sequence[Recording], journal: Journal
) -> Iterator[Outcome[Any]]:
    """Take the outcomes of unchanged files from `journal`; compute and record the others."""
    keys = [compute_fingerprint(recording.input_paths) for recording in recordings]
    pending = [r for r, key in zip(recordings, keys, strict=True) if key not in journal]
    computed = map_recordings(job, pending, corpus.options)
    for recording, key in zip(recordings, keys, strict=True):
        if key in journal:
            corpus.tally.resumed += 1
            results, diagnostics = journal.read_entry(key)
            yield Outcome([(track and Track(*track), r) for track, r in results], diagnostics)
            continue
        outcome = next(computed)
        if outcome.error is None:
            journal.append_entry(key, outcome.results, outcome.diagnostics)
        if job.checkpoints:
            job.checkpoints.select_namespace(recording.name).delete_files()
        yield outcome
    next(computed, None)  # Exhausts the iterator, so that the workers shut down cleanly.
