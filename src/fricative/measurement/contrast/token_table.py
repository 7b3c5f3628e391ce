"""Reads the columns of a table of measurements, as written or as a spreadsheet saves it again."""

import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fricative._utils.arrays import FloatArray
from fricative._utils.file_names import AUDIO_SUFFIXES
from fricative._utils.text import (
    MAX_HEADER_ROW,
    FormatError,
    attribute_errors_to,
    fold_width,
    normalize_heading,
    parse_number,
    read_text,
    split_rows,
)
from fricative.errors import InputError, require_extra
from fricative.tables.table import Table

if TYPE_CHECKING:
    import pandas

type TableSource = str | os.PathLike[str] | Table | pandas.DataFrame
type NumberedRows = list[tuple[int, Sequence[Any]]]

MISSING_VALUES = ("", "na", "nan", "#n/a", "n/a", "null", "none", "--undefined--")
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_MAYBE_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class TokenTable:
    """Columns by name, whatever their letter case. `name` is the file's, for messages."""

    def __init__(self, columns: Iterable[Any], rows: NumberedRows, name: str | None) -> None:
        self.columns, self.name, self._rows = list(map(str, columns)), name, rows
        self._headings = list(map(normalize_heading, self.columns))

    @classmethod
    def from_source(cls, source: TableSource) -> Self:
        if isinstance(source, Table):
            return cls(source.columns, list(enumerate(source.rows, 1)), None)
        if not isinstance(source, str | os.PathLike):
            cells = source.astype(object).where(source.notna(), None).to_numpy().tolist()
            return cls(source.columns, list(enumerate(cells, 1)), None)
        with attribute_errors_to(source):
            return cls(*_read_file(Path(source)), os.fspath(source))

    def has_column(self, name: str) -> bool:
        return normalize_heading(name) in self._headings

    def get_texts(self, name: str) -> list[str]:
        """Return a column as text, with "" for an empty cell."""
        texts = ("" if cell is None else fold_width(str(cell)) for cell in self._get_cells(name))
        return [unicodedata.normalize("NFC", text) for text in texts]

    def get_numbers(self, name: str) -> FloatArray:
        """Return a column as floats, with NaN for an empty cell."""
        cells = self._get_cells(name)
        fractional = [c for c in cells if isinstance(c, str) and ("," in c or "." in c)]
        if len(fractional) > 2 and all(map(_MAYBE_GROUPED.fullmatch, fractional)):
            raise InputError(
                f"in column {name}, {fractional[0]} may have a thousands separator or three "
                "decimals. Save the table with the spreadsheet's General number format.",
                self.name,
            )
        values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            if (value := _parse_cell(cell)) is None:
                row_name = f"line {self._rows[index][0]}" if self.name else f"row {index + 1}"
                raise InputError(f"{row_name}: {name} is {cell!r:.40}, not a number.", self.name)
            values[index] = value
        return values

    def _get_cells(self, name: str) -> list[Any]:
        heading = normalize_heading(name)
        if (count := self._headings.count(heading)) != 1:
            cause = f"has no column {name}; its columns are {', '.join(self.columns):.600}."
            raise InputError(f"has {count} columns named {name}." if count else cause, self.name)
        index = self._headings.index(heading)
        return [row[index] if index < len(row) else None for _, row in self._rows]


def _parse_cell(cell: Any) -> float | None:
    """Return NaN for an empty cell, and None for one that is not a number."""
    if isinstance(cell, Real):
        return float(cell) if math.isfinite(cell) else math.nan
    if cell is None or str(cell).casefold() in MISSING_VALUES:
        return math.nan
    return parse_number(str(cell).replace("−", "-"))


def _read_file(path: Path) -> tuple[Sequence[str], NumberedRows]:
    suffix = path.suffix.lower()
    if suffix in SPREADSHEET_SUFFIXES:
        raise FormatError("is a workbook; save its sheet as CSV")
    if suffix == ".parquet":
        return _read_parquet(path)
    if path.is_dir() or suffix in AUDIO_SUFFIXES:
        raise FormatError(
            f"is {'a directory' if path.is_dir() else 'a recording'}, not a table from measure. "
            f"Run `fricative measure {path} -o tokens.csv`, and pass tokens.csv"
        )
    text = read_text(path)
    if suffix in (".jsonl", ".ndjson"):
        return _parse_json_lines(text)
    rows = split_rows(text)
    for _, header in islice(rows, MAX_HEADER_ROW):
        if {"speaker", "label"} <= set(map(normalize_heading, header)):
            break
    else:
        raise FormatError("expected a table from measure, with the columns speaker and label")
    # Tables that were concatenated repeat their header.
    body: NumberedRows = [(number, cells) for number, cells in rows if cells != header]
    for number, cells in body:
        if any(cells[len(header) :]):
            raise FormatError(f"line {number} has more cells than the header's {len(header)}")
    return header, body


def _read_parquet(path: Path) -> tuple[Sequence[str], NumberedRows]:
    require_extra("tables", "pyarrow")
    import pyarrow.parquet

    try:
        columns = pyarrow.parquet.read_table(path).to_pydict()
    except (OSError, pyarrow.ArrowException) as error:
        raise FormatError(f"cannot be read as Parquet ({error})") from None
    return list(columns), list(enumerate(zip(*columns.values(), strict=True), 1))


def _parse_json_lines(text: str) -> tuple[Sequence[str], NumberedRows]:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                records[number] = {**json.loads(line)}
        except ValueError, TypeError, RecursionError:
            raise FormatError(f"line {number} is not a JSON object") from None
    columns = list(dict.fromkeys(name for record in records.values() for name in record))
    return columns, [(n, [record.get(c) for c in columns]) for n, record in records.items()]
