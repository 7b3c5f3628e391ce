"""Decoding of text files, and parsing of the delimited tables that users type or export."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fricative.errors import InputError

MAX_TEXT_BYTES = 256 << 20
MAX_LINE_LENGTH = 1_000_000
MAX_HEADER_ROW = 30
SEPARATORS = "\t;,|"  # The comma follows the tab and the semicolon, as it may be a decimal mark.
SNIFFED_LINE_COUNT = 200
FORMULA_PREFIXES = ("=", "+", "-", "@")

_GROUPED_NUMBER = re.compile(
    r"[-+]?\d{1,3}(?:([,.' \xa0\u202f])\d{3})(?:\1\d{3})*(?!\1)(?:[.,]\d+)?"
)
_WIDTH_FOLDING = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)} | dict.fromkeys(
    (0x200B, 0x2060, 0xFEFF), ""
)


class FormatError(InputError):
    """A parse error that has no path yet; see `attribute_errors_to`."""


@contextmanager
def attribute_errors_to(path: str | os.PathLike[str]) -> Iterator[None]:
    """Re-raise a `FormatError` of the enclosed block as an `InputError` about `path`."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{error.cause}.", path) from None


def read_bytes(path: Path, name: str) -> bytes:
    """Read at most `MAX_TEXT_BYTES`. Errors refer to the file as `name`."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"is over the limit of {MAX_TEXT_BYTES >> 20} MB for text.", name)
        with path.open("rb") as file:
            return file.read(-1 if path.is_file() else MAX_TEXT_BYTES)
    except OSError as error:
        if path.is_dir():
            raise InputError("is a directory, but a file is expected.", name) from error
        raise InputError(f"cannot be read: {error.strerror}.", name) from error


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, and convert all line endings to "\\n"."""
    if data.isascii():  # The import below takes longer than most runs.
        text = data.decode()
    else:
        from bs4.dammit import UnicodeDammit

        # Latin-1 takes the five bytes that Windows-1252 lacks, so nothing is left to guessing.
        encodings = ["utf-8", "cp1252", "latin-1"]
        text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, name: str | None = None) -> str:
    return decode_text(read_bytes(path, name or str(path)))


def check_line_lengths(text: str) -> None:
    """Reject a line so long that its cells would exhaust the memory."""
    offsets = range(0, len(text) - MAX_LINE_LENGTH, MAX_LINE_LENGTH)
    if any(text.find("\n", offset, offset + MAX_LINE_LENGTH) < 0 for offset in offsets):
        raise FormatError(f"has a line over the limit of {MAX_LINE_LENGTH:,} characters")


def split_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the stripped cells of each row that is not blank."""
    check_line_lengths(text)
    reader = csv.reader(io.StringIO(text), delimiter=_detect_separator(text), skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [_unescape_formula(cell.strip()) for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise FormatError(f"line {reader.line_num}: {error}") from None


def _unescape_formula(cell: str) -> str:
    """Remove the apostrophe that stops a spreadsheet from evaluating `cell`."""
    return cell[1:] if cell[:1] == "'" and cell.startswith(FORMULA_PREFIXES, 1) else cell


def _detect_separator(text: str) -> str:
    """Return the first of `SEPARATORS` that occurs on about as many lines as any other."""
    lines = re.sub(r'"[^"\n]*"', "", text[: 1 << 16]).split("\n")[:SNIFFED_LINE_COUNT]
    line_counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    return next(mark for mark in SEPARATORS if line_counts[mark] >= 0.9 * max(line_counts.values()))


def parse_number(text: str) -> float | None:
    """Parse a finite number with a decimal point or comma; return None if `text` is not one."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        if not text.isascii() and (folded := fold_width(text)) != text:
            return parse_number(folded)
        if not (match := _GROUPED_NUMBER.fullmatch(text)):
            return None
        value = float(text.replace(match[1], "").replace(",", "."))
    return value if abs(value) <= sys.float_info.max else None


def fold_width(text: str) -> str:
    """Replace the full-width forms that East Asian keyboards type, and drop zero-width spaces."""
    return text if text.isascii() else text.translate(_WIDTH_FOLDING)


def normalize_heading(text: str) -> str:
    """Remove the letter case, spaces and punctuation from a column name."""
    return re.sub(r"[\W_]+", "", fold_width(text)).casefold()
