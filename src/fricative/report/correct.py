"""The `correct_labels` entry point: writes copies of the labels with the marks applied."""

from functools import partial
from operator import ne
from pathlib import Path
from typing import NamedTuple

from fricative._utils.output_paths import validate_output_paths
from fricative.analysis.job import Job
from fricative.analysis.predictions import TokenFields
from fricative.analysis.runner import run_job
from fricative.corpus.corpus import CorpusSource, resolve_corpus
from fricative.corpus.mirroring import get_output_path, map_output_paths
from fricative.corpus.options import LabelSource, PathLike, PhoneMapSource, TierSelector
from fricative.corpus.recording import Recording
from fricative.labels.formats.textgrid_writer import write_textgrid
from fricative.measurement.corrections import apply_marks
from fricative.measurement.marks import MarkSet
from fricative.report.tier_editing import replace_phones
from fricative.tables.schema import RowSchema
from fricative.tables.table import Table

SUFFIX = ".TextGrid"


class _ChangeRow(NamedTuple):
    token: TokenFields
    label: str
    new_label: str
    new_start: float
    new_end: float
    output: str


def correct_labels(
    source: CorpusSource,
    output: PathLike,
    *,
    marks: PathLike,
    force: bool = False,
    labels: LabelSource = None,
    tier: TierSelector = None,
    word_tier: TierSelector = None,
    phoneset: str | None = None,
    phone_map: PhoneMapSource = None,
    channel: int | None = None,
    speakers: PathLike | None = None,
    speaker_from: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Write a TextGrid for each labelled recording, with the corrections of a review applied.

    Only the phone tiers change. The input files are never modified.

    Parameters
    ----------
    source : path, list of paths or Corpus
        Labelled recordings.
    output : path
        The output directory. It mirrors the corpus, so it can be passed as `labels` later. For one
        recording, a path that ends in .TextGrid is the file to write.
    marks : path
        The marks.csv that the review page saved.
    force : bool
        Replace existing files in `output`.
    labels, tier, word_tier, phoneset, phone_map, channel, speakers, speaker_from, jobs, scheduler
        Reading options; see `Corpus`.

    Returns
    -------
    Table
        One row for each phone that changed, including the neighbours of a moved boundary:
        `file`, `speaker`, `start`, `end`, `label`, `new_label`, `new_start`, `new_end` and
        `output`. Times are in seconds.

    Examples
    --------
    >>> marks = tmp_path / "marks.csv"
    >>> _ = marks.write_text("file,start,end,new_label\\nsoup.wav,2.09,2.23,sh\\n")
    >>> changes = fricative.correct_labels("examples/soup.wav", tmp_path / "new", marks=marks)
    >>> [(row.start, row.label, row.new_label) for row in changes]
    [(2.09, 's', 'sh')]
    """
    corpus = resolve_corpus(source, locals())
    mark_set, output = MarkSet.from_file(Path(marks), corpus), Path(output)
    paths = map_output_paths(corpus, output, SUFFIX).values()
    validate_output_paths(list(paths), [Path(marks), *corpus.list_input_paths()], force=force)
    job = Job(
        partial(_correct_recording, mark_set, output, force), "Correcting", splits_channels=False
    )
    rows: list[_ChangeRow] = []
    matched_lines: list[int] = []
    for _, (changes, lines) in run_job(corpus, job):
        rows += changes
        matched_lines += lines
    mark_set.report_usage(matched_lines)
    return RowSchema(_ChangeRow).collect(rows)


def _correct_recording(
    mark_set: MarkSet, output: Path, force: bool, recording: Recording
) -> tuple[list[_ChangeRow], list[int]]:
    """Write the TextGrid. Return the changes, and the line numbers of the matched marks."""
    labels, duration = recording.labels, recording.sound.duration
    review = apply_marks(labels.phones, mark_set.get_marks(recording), duration=duration)
    changes = [pair for pair in zip(labels.phones, review.corrected, strict=True) if ne(*pair)]
    path = get_output_path(recording, output, SUFFIX)
    write_textgrid(path, replace_phones(labels, review.corrected), duration, force=force)
    rows = [
        _ChangeRow(
            token=TokenFields(recording.name, old.speaker, old.start, old.end),
            label=old.variant or old.label,
            new_label=new.variant or new.label,
            new_start=new.start,
            new_end=new.end,
            output=str(path),
        )
        for old, new in changes
    ]
    return rows, review.matched_lines
