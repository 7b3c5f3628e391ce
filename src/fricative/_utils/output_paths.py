"""Validation of output paths before a job starts."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fricative._utils.file_names import AUDIO_SUFFIXES
from fricative.errors import UsageError

_FILE_SUFFIXES = (
    *AUDIO_SUFFIXES,
    *(".textgrid", ".eaf", ".lab", ".txt", ".csv", ".tsv", ".jsonl", ".parquet"),
    *(".html", ".md", ".pdf", ".png", ".svg", ".rpp"),
)


def validate_output_directory(directory: str | os.PathLike[str]) -> None:
    """Raise `UsageError` if `directory` is a file, or is absent and has a file's suffix."""
    path = Path(directory)
    if path.is_dir():
        return
    if path.exists():
        raise UsageError(f"{path} is a file, but this output is a directory of files.")
    # A string with a final separator has no suffix.
    if os.fspath(directory).lower().endswith(_FILE_SUFFIXES):
        raise UsageError(
            f"{path} has a file's suffix, but this output is a directory of files. "
            "Omit the suffix, or create the directory first."
        )


def validate_output_path(path: Path, inputs: Iterable[Path], *, force: bool) -> None:
    """Raise `UsageError` if `path` is unwritable, is one of `inputs`, or exists without `force`."""
    validate_output_paths([path], inputs, force=force)


def validate_output_paths(paths: Iterable[Path], inputs: Iterable[Path], *, force: bool) -> None:
    """Apply `validate_output_path` to all `paths`, with one pass over `inputs`."""
    existing_outputs = {}
    for path in paths:
        ancestor = next(parent for parent in path.absolute().parents if parent.exists())
        if not ancestor.is_dir() or not os.access(ancestor, os.W_OK):
            raise UsageError(f"{path} cannot be written: {ancestor} is not a writable directory.")
        if path.is_file():
            existing_outputs[_get_file_id(path)] = path
        elif path.exists():
            raise UsageError(f"{path} is a directory or a device. Name a file to write.")
    if not existing_outputs:
        return
    for input_path in inputs:
        with suppress(OSError):
            if path_in_use := existing_outputs.get(_get_file_id(input_path)):
                raise UsageError(
                    f"{path_in_use} is an input, and is never replaced. Name another output."
                )
    if not force:
        first_path = next(iter(existing_outputs.values()))
        raise UsageError(f"{first_path} exists. Pass `force` to replace it.")


def _get_file_id(path: Path) -> tuple[int, int]:
    """Return the device and inode, which are equal for all links to a file."""
    status = path.stat()
    return status.st_dev, status.st_ino
