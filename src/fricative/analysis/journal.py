"""An append-only log of finished recordings, from which an interrupted run resumes."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fricative._utils.diagnostics import Diagnostic
from fricative.errors import InputError
from fricative.tables.stream import to_python_scalar


def compute_fingerprint(paths: Iterable[Path]) -> str:
    """Return a string that changes with the size or modification time of any of `paths`."""
    states = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            states.append((str(path.absolute()), status.st_size, status.st_mtime_ns))
    return json.dumps(states)


class Journal:
    """JSON lines: the run's settings, then a key line and a result line for each recording."""

    def __init__(self, file: BinaryIO, settings: str, output_path: Path) -> None:
        """Index the entries of an earlier run with the same `settings`, and drop anything else."""
        self._file, self._output_path = file, output_path
        self._offsets: dict[bytes, int] = {}
        self._header = json.dumps(settings).encode() + b"\n"
        file.seek(0)
        valid_size = 0
        if file.readline() == self._header:
            # A killed run may leave an incomplete line.
            while (key := file.readline()) and (entry := file.readline()).endswith(b"\n"):
                valid_size = file.tell()
                self._offsets[key] = valid_size - len(entry)
        file.truncate(valid_size)
        self.is_empty = not valid_size

    def __contains__(self, key: str) -> bool:
        return f"{key}\n".encode() in self._offsets

    def read_entry(self, key: str) -> tuple[Any, list[Diagnostic]]:
        self._file.seek(self._offsets[f"{key}\n".encode()])
        result, diagnostics = json.loads(self._file.readline(), object_hook=_decode_array)
        return result, [Diagnostic(*fields) for fields in diagnostics]

    def append_entry(self, key: str, result: Any, diagnostics: list[Diagnostic]) -> None:
        entry = f"{key}\n{json.dumps([result, diagnostics], default=_encode_numpy)}\n".encode()
        try:
            self._file.write(self._header + entry if self.is_empty else entry)
            self._file.flush()
        except OSError as error:
            error.filename = str(self._output_path)
            raise
        self.is_empty = False


def get_sidecar_path(output_path: Path, suffix: str) -> Path:
    """Return a hidden path beside `output_path`, within the limit of 255 bytes for a name."""
    name = output_path.name.encode(errors="replace")[-240:].decode(errors="ignore")
    return output_path.with_name(f".{name}{suffix}")


@contextmanager
def open_journal(output_path: Path, settings: str) -> Iterator[Journal]:
    """Lock the journal of `output_path` against other runs, and delete it if the block succeeds."""
    path = get_sidecar_path(output_path, ".resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _lock_output(output_path, get_sidecar_path(output_path, ".lock")):
        file, is_obsolete = path.open("a+b"), True
        try:
            journal = Journal(file, settings, output_path)
            try:
                yield journal
            except BaseException:
                is_obsolete = journal.is_empty
                raise
        finally:
            with suppress(OSError):  # On a full disk, closing retries the write that failed.
                file.close()
            if is_obsolete:
                path.unlink(missing_ok=True)


@contextmanager
def _lock_output(output_path: Path, lock_path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        message = "another run is writing it. Wait for that run, or choose another output."
        raise InputError(message, output_path) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file; filelock does so there.
            lock_path.unlink()
        lock.release()


def _encode_numpy(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return to_python_scalar(value)
    data = b64encode(value.tobytes()).decode()
    return {"array": data, "dtype": value.dtype.str, "shape": value.shape}


def _decode_array(fields: dict[str, Any]) -> Any:
    if fields.keys() != {"array", "dtype", "shape"}:
        return fields
    return np.frombuffer(b64decode(fields["array"]), fields["dtype"]).reshape(fields["shape"])
