"""Partial results on disk, which a repeated run reads instead of computing them.

A checkpoint's name is a hash of all inputs of its computation, so a stale one is never found.
"""

import zlib
from collections.abc import Buffer, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_CHECKSUM_SIZE = 4


class CheckpointStore(NamedTuple):
    """`directory` is created by the first write."""

    directory: Path

    def select_namespace(self, name: str) -> CheckpointStore:
        """Return a store in a subdirectory, which can be deleted by itself."""
        checksum = zlib.crc32(name.encode(errors="backslashreplace"))
        return CheckpointStore(self.directory / f"{checksum:08x}")

    def load_or_compute(self, inputs: Iterable[Buffer], compute: Callable[[], bytes]) -> bytes:
        """Return the result of `compute`, which must depend on `inputs` only."""
        path = self.directory / compute_digest(inputs).hex()
        with suppress(OSError):
            stored = path.read_bytes()
            data = stored[_CHECKSUM_SIZE:]
            if data and stored.startswith(_compute_checksum(data)):  # A crash may truncate it.
                return data
        data = compute()
        with suppress(OSError):  # The run itself needs no checkpoint.
            self.directory.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_compute_checksum(data) + data)
        return data

    def delete_files(self) -> None:
        if self.directory.exists():
            import shutil

            shutil.rmtree(self.directory, ignore_errors=True)


_store: ContextVar[CheckpointStore | None] = ContextVar("store", default=None)


def get_checkpoint_store() -> CheckpointStore | None:
    return _store.get()


@contextmanager
def use_checkpoint_store(store: CheckpointStore | None) -> Iterator[None]:
    """Make `store` the result of `get_checkpoint_store` in the enclosed block."""
    with _store.set(store):
        yield


def compute_digest(parts: Iterable[Buffer]) -> bytes:
    import hashlib  # loads OpenSSL, which a short run does not need

    digest = hashlib.sha256()
    for part in parts:
        digest.update(memoryview(part).nbytes.to_bytes(8))
        digest.update(part)
    return digest.digest()


def _compute_checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_SIZE)
