"""Reads marks.csv, the exclusions and corrections that the review page saves."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, Self

from fricative._utils.diagnostics import emit_note, emit_warning
from fricative._utils.text import (
    MAX_HEADER_ROW,
    FormatError,
    attribute_errors_to,
    normalize_heading,
    parse_number,
    read_text,
    split_rows,
)
from fricative.corpus.recording import Recording

MARK_COLUMNS = (
    *("file", "speaker", "start", "end", "label", "predicted", "word", "mark"),
    *("new_label", "new_start", "new_end", "channel"),
)
OK, CORRECTED, WRONG_LABEL, WRONG_BOUNDARY, EXCLUDE = MARK_NAMES = (
    "ok",
    "corrected",
    "wrong label",
    "wrong boundary",
    "exclude",
)
# A spreadsheet may save times as it displays them, with two decimals.
TIME_TOLERANCE_SECONDS = 0.00501
# Spotted boundaries depend on the model, so such a token only has to overlap its mark this much.
MIN_SPOTTED_OVERLAP = 0.5
# A larger shift is a typing error, and would displace many other phones.
MAX_SHIFT_SECONDS = 5.0

_COLUMNS_BY_HEADING = {normalize_heading(column): column for column in MARK_COLUMNS}
_NAMES_BY_HEADING = {normalize_heading(name): name for name in MARK_NAMES} | {"keep": OK, "": OK}


class Mark(NamedTuple):
    """An exclusion or a correction of the token that is labelled from `start` to `end`."""

    line_number: int
    file: str
    speaker: str
    channel: int | None
    start: float
    end: float
    is_excluded: bool
    new_label: str
    new_start: float | None
    new_end: float | None

    @property
    def is_correction(self) -> bool:
        return bool(self.new_label) or (self.new_start, self.new_end) != (None, None)

    @property
    def corrected_span(self) -> tuple[float, float]:
        return (
            self.start if self.new_start is None else self.new_start,
            self.end if self.new_end is None else self.new_end,
        )


@dataclass(frozen=True)
class MarkSet:
    """The marks of a file that exclude or correct a token."""

    path: Path
    marks: tuple[Mark, ...]
    marks_by_recording: Mapping[str, list[Mark]]

    @classmethod
    def from_file(cls, path: Path, recordings: Iterable[Recording]) -> Self:
        with attribute_errors_to(path):
            marks = tuple(_parse_marks(read_text(path)))
            names = match_recordings({mark.file for mark in marks}, recordings)
        marks_by_recording = defaultdict(list)
        for mark in marks:
            if mark.file in names:
                marks_by_recording[names[mark.file]].append(mark)
        return cls(path, marks, dict(marks_by_recording))

    def get_marks(self, recording: Recording) -> list[Mark]:
        return self.marks_by_recording.get(recording.name, [])

    def report_usage(self, matched_lines: Collection[int]) -> None:
        """Report the marks that matched a token in the whole run, and warn of the others."""
        matched_lines = set(matched_lines)
        matched = [mark for mark in self.marks if mark.line_number in matched_lines]
        correction_count = sum(mark.is_correction for mark in matched)
        message = (
            f"{correction_count:,} token{'s' * (correction_count != 1)} corrected, and "
            f"{sum(mark.is_excluded for mark in matched):,} marked for exclusion."
        )
        emit_note(self.path, message, topic="marks applied")
        if unmatched := [mark for mark in self.marks if mark.line_number not in matched_lines]:
            first = unmatched[0]
            subject = "1 mark matches" if len(unmatched) == 1 else f"{len(unmatched):,} marks match"
            message = (
                f"{subject} no token; the first, on line "
                f"{first.line_number}, is for {first.file} at {first.start:g} s."
            )
            emit_warning(self.path, message, topic="unused mark")


def _parse_marks(text: str) -> Iterator[Mark]:
    rows = split_rows(text)
    for _, cells in islice(rows, MAX_HEADER_ROW):
        columns = [_COLUMNS_BY_HEADING.get(normalize_heading(cell), "") for cell in cells]
        if {"file", "start", "end"} <= set(columns):
            break
    else:
        raise FormatError("expected a header with the columns file, start and end")
    defaults = dict.fromkeys(MARK_COLUMNS, "")
    if not {"mark", "new_label", "new_start", "new_end"}.intersection(columns):
        defaults["mark"] = EXCLUDE  # The table only lists tokens.
    for line_number, cells in rows:
        try:
            mark = _parse_row(line_number, defaults | dict(zip(columns, cells, strict=False)))
        except FormatError as error:
            raise FormatError(f"line {line_number}: {error.cause}") from None
        if mark:
            yield mark


def _parse_row(line_number: int, row: Mapping[str, str]) -> Mark | None:
    """Return None for a row that leaves its token as it is."""
    if (name := _NAMES_BY_HEADING.get(normalize_heading(row["mark"]))) is None:
        raise FormatError(f"the mark {row['mark'][:40]!r} is none of {', '.join(MARK_NAMES)}")
    has_new_span = bool(row["new_start"] or row["new_end"])
    if not (has_new_span or row["new_label"]):
        if name == CORRECTED:
            raise FormatError(
                "the mark is corrected, but new_label, new_start and new_end are empty"
            )
        if name == OK:
            return None
    is_unresolved = {WRONG_LABEL: not row["new_label"], WRONG_BOUNDARY: not has_new_span}
    mark = Mark(
        line_number=line_number,
        file=row["file"],
        speaker=row["speaker"],
        channel=int(parse_number(row["channel"]) or 0) or None,
        start=_parse_seconds(row, "start"),
        end=_parse_seconds(row, "end"),
        is_excluded=is_unresolved.get(name, name == EXCLUDE),
        new_label=row["new_label"],
        new_start=_parse_seconds(row, "new_start") if row["new_start"] else None,
        new_end=_parse_seconds(row, "new_end") if row["new_end"] else None,
    )
    start, end = mark.corrected_span
    shift = round(max(abs(start - mark.start), abs(end - mark.end)), 3)
    if has_new_span and (end <= start or shift > MAX_SHIFT_SECONDS):
        raise FormatError(
            f"the corrected token would run from {start:g} to {end:g} s. It must end after it "
            f"starts, and each boundary may move by at most {MAX_SHIFT_SECONDS:g} s"
        )
    return mark


def _parse_seconds(row: Mapping[str, str], column: str) -> float:
    if (seconds := parse_number(row[column])) is None:
        raise FormatError(f"{column} is {row[column][:40]!r}, but must be a number of seconds")
    return seconds


def match_recordings(files: set[str], recordings: Iterable[Recording]) -> dict[str, str]:
    """Map each marked path to a recording's name, even if it is relative to another directory."""
    by_file_name = defaultdict(list)
    names = set()
    for recording in recordings:
        names.add(recording.name)
        parts = _split_path_reversed(str(recording.path or ""))
        by_file_name[parts[0]].append((parts, recording.name))
    matches = {file: file for file in files & names}
    for file in sorted(files - names):
        marked_parts = _split_path_reversed(file)
        common_counts = {
            name: _count_common_prefix(marked_parts, parts)
            for parts, name in by_file_name[marked_parts[0]]
        }
        # Speakers' directories often hold files of the same name, so the directory must match too.
        max_count = max([*common_counts.values(), min(len(marked_parts), 2)])
        best = [name for name, count in common_counts.items() if count == max_count]
        if len(best) > 1:
            raise FormatError(f"{file} could be {best[0]} or {best[1]}; give more of its path")
        if best:
            matches[file] = best[0]
    return matches


def _split_path_reversed(path: str) -> list[str]:
    """Return the components of a POSIX or Windows path, starting with the file name."""
    text = unicodedata.normalize("NFC", path.encode("utf-8", "backslashreplace").decode())
    return [part.strip() for part in re.split(r"[\\/]", text)[::-1] if part.strip(".")] or [""]


def _count_common_prefix(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, first, second, strict=False))))
