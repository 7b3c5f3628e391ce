"""Shared by the benchmarks: timers, a process runner, test speech and the format of a ratio."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
FRICATIVE = str(Path(sys.executable).with_name("fricative"))

# An installed package has its bytecode, so no timed process may compile its sources again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A child's peak memory starts at its parent's, so a small launcher process spawns it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
cpu_seconds = usage.ru_utime + usage.ru_stime
print("", time.perf_counter() - start, usage.ru_maxrss, cpu_seconds, sep="\\0")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class CommandResult(NamedTuple):
    seconds: float
    peak_mb: float
    output: str
    cpu_seconds: float
    """Without that of worker processes which outlive the command."""


def measure_best_seconds(
    job: Callable[[], object], *, repeats: int = 3, warm_up: bool = True
) -> float:
    """Return the shortest of `repeats` calls. The warm-up call absorbs compilation."""
    if warm_up:
        job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(
    *command: object, stdin: IO[bytes] | None = None, is_quiet: bool = False
) -> CommandResult:
    """Run a process, and return its wall time, peak memory, standard output and CPU time.

    With `is_quiet`, its standard error is printed only if it fails.
    """
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    stderr = subprocess.PIPE if is_quiet else None
    process = subprocess.run(launch, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, text=True)
    if process.returncode and is_quiet:
        print(*process.stderr.splitlines()[-2:], sep="\n", file=sys.stderr)
    process.check_returncode()
    output, seconds, peak, cpu_seconds = process.stdout.rsplit("\0", 3)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return CommandResult(
        float(seconds), int(peak) * bytes_per_unit / 1e6, output, float(cpu_seconds)
    )


def list_audio_files(name: str) -> list[Path]:
    """Return the recordings of `train`, `dev` or `timit-sample`."""
    files = sorted(path for path in (CORPUS / name).rglob("*") if path.suffix in {".flac", ".wav"})
    if not files:
        sys.exit(f"{CORPUS / name} holds no audio, and the benchmarks need it.")
    return files


def measure_decode_seconds(files: Sequence[Path]) -> float:
    """Time the decoding of `files`, the baseline for a job that no peer does."""

    def decode_files() -> None:
        for path in files:
            soundfile.read(path, dtype="float32")

    return measure_best_seconds(decode_files, repeats=1)


def load_speech(seconds: float, name: str = "dev") -> np.ndarray:
    """Concatenate a corpus's recordings as float32 at 16 kHz, repeating them if necessary."""
    parts, remaining_count = [], round(seconds * 16_000)
    for path in list_audio_files(name):
        parts.append(soundfile.read(path, dtype="float32")[0])
        if (remaining_count := remaining_count - len(parts[-1])) <= 0:
            break
    return np.resize(np.concatenate(parts), round(seconds * 16_000))


def print_ratio(job: str, seconds: float, peer: str, peer_seconds: float) -> None:
    """Print both times and their ratio on one line."""
    speedup = peer_seconds / seconds
    verdict = f"{speedup:.1f}x as fast" if speedup >= 1 else f"{1 / speedup:.1f}x as long"
    print(f"{job}: {seconds:.3g} s; {peer}: {peer_seconds:.3g} s; {verdict}", flush=True)
