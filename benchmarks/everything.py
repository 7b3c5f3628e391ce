"""Times every command and public function on inputs of several sizes and forms.

inputs:
  short        examples/soup.wav, 3 s; commands run on it with an empty Numba cache first ("cold")
  corpus       timit-sample as 24-bit FLAC at 32 kHz: 160 files, 8 minutes
  tenfold      ten copies of that, each at its own speed
  mono, stereo, m4a               the 160 files at 44.1 kHz: WAV, WAV from two microphones, AAC
  small-files  10,000 WAV files of two words
  long, long-stereo, interview    20 minutes at 44.1 kHz in one WAV file: mono, two microphones,
                                  and a speaker on each channel

A cell has the wall time in seconds, with start-up for a command. With --baseline it is followed by
its ratio to that release's time, so that under 1 is faster. A job that fails has a dash.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from timing import CommandResult, run_command
from workloads import functions
from workloads.inputs import INPUT_WRITERS, write_review_files

METHODS = ("knn", "diffusion-knn", "svm", "tsne-knn", "tsne-svm")
COMMANDS = {
    **{name: name + " {source} -o {out}.csv" for name in ("check", "spot", "classify", "measure")},
    "spot live": "spot {source} --model live -o {out}.csv",
    "measure all": "measure {source} --measures all -o {out}.csv",
    "listen": "listen",
    "contrast": "contrast {source}.csv --pair s,sh -o {out}.csv",
    "correct": "correct {source} --marks {source}-marks.csv -o {out}",
    "features": "features {source} -o {out}.parquet",
    "report": "report {source} -o {out}.html",
    "align": "align {source} -o {out}",
    "deess": "deess {source} {out}",
    "lower": "lower {source} {out}",
    **{f"train {m}": "train {source} -o {out}.model --method " + m for m in METHODS},
    "train network": "train {source} -o {out}.model --method network --from default --steps 20",
    "evaluate default": "evaluate {source} --model default",
    "evaluate svm": "evaluate {source} --method svm",
    "reproduce": "reproduce {source} -o {out}",
}
SINGLE_FILE_INPUTS = ("short", "long", "long-stereo", "interview")
SIZE_INPUTS = ("short", "corpus", "tenfold")
# The other inputs vary how audio is read, so a job whose time lies elsewhere skips them.
INPUTS_BY_JOB = {
    **{job: SIZE_INPUTS for job in COMMANDS if job.startswith("train") and job != "train knn"},
    **dict.fromkeys([*functions.FUNCTIONS, "measure all"], SIZE_INPUTS),
    **dict.fromkeys(["evaluate svm", "reproduce"], SIZE_INPUTS[1:]),
    "listen": SINGLE_FILE_INPUTS,
}
RATIOS = [("tenfold", "corpus"), ("stereo", "mono"), ("long-stereo", "long"), ("interview", "long")]

type Timings = dict[str, CommandResult | None]


def time_job(job: str, source: Path, python: list[str], cache: Path) -> CommandResult | None:
    """Run `job` once with the interpreter `python`. Return None if it fails."""
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    with tempfile.TemporaryDirectory() as directory, suppress(subprocess.CalledProcessError):
        if job in functions.FUNCTIONS:
            result = run_command(*python, functions.__file__, job, source)
            seconds, cpu_seconds = map(float, result.output.split())
            return result._replace(seconds=seconds, cpu_seconds=cpu_seconds)
        arguments = [a.format(source=source, out=f"{directory}/out") for a in COMMANDS[job].split()]
        stdin_path = next(source.rglob("*.wav")) if job == "listen" else Path(os.devnull)
        with stdin_path.open("rb") as stdin:
            return run_command(*python, "-m", "fricative", *arguments, stdin=stdin, is_quiet=True)
    return None


def time_releases(
    job: str, sources: dict[str, Path], pythons: list[list[str]], options: argparse.Namespace
) -> list[Timings]:
    """Return each release's shortest run for each input. The releases alternate, for equal load."""

    def time_input(name: str, release: tuple[list[str], Path]) -> CommandResult | None:
        result = time_job(job, sources[name], *release)
        return result._replace(seconds=result.cpu_seconds) if result and options.cpu else result

    timings: list[Timings] = [{} for _ in pythons]
    with tempfile.TemporaryDirectory() as directory:
        releases = [(python, Path(directory, str(index))) for index, python in enumerate(pythons)]
        names = [name for name in sources if name in INPUTS_BY_JOB.get(job, sources)]
        for release, results in zip(releases, timings, strict=True):
            cold = time_input(names[0], release) if names else None
            if names[:1] == ["short"] and job in COMMANDS:
                results["cold"] = cold
        for name in names:
            rounds = [[time_input(name, r) for r in releases] for _ in range(options.repeats)]
            for runs, results in zip(zip(*rounds, strict=True), timings, strict=True):
                results[name] = min(filter(None, runs), default=None)
    return timings


def format_ratio(result: CommandResult | None, reference: CommandResult | None) -> str:
    return f"{result.seconds / reference.seconds:.2f}" if result and reference else "-"


def format_row(job: str, timings: list[Timings], columns: list[str]) -> list[str]:
    results, *baselines = timings
    cells = [f"`{job}`"]
    for name in columns:
        result = results.get(name)
        ratios = "".join(f" ({format_ratio(result, b.get(name))})" for b in baselines)
        cells.append(f"{result.seconds:.3g}{ratios}" if result else "-" * (name in results))
    cells += [
        format_ratio(results.get(a), results.get(b)) for a, b in RATIOS if {a, b} <= {*columns}
    ]
    peaks = (max((r.peak_mb for r in t.values() if r), default=0) for t in timings)
    return [*cells, " / ".join(f"{peak:.0f}" for peak in peaks)]


def parse_arguments() -> argparse.Namespace:
    jobs = [*COMMANDS, *functions.FUNCTIONS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", choices=jobs, metavar="JOB", help=", ".join(jobs))
    parser.add_argument(
        "--inputs", nargs="+", choices=INPUT_WRITERS, metavar="INPUT", default=INPUT_WRITERS
    )
    parser.add_argument(
        "--baseline",
        metavar="PYTHON",
        help="a command that starts a Python with another release installed",
    )
    parser.add_argument(
        "--repeats", type=int, default=1, help="take the shortest of this many runs"
    )
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a busy machine")
    parser.add_argument("--data", type=Path, metavar="DIR", help="keep the inputs here, for reuse")
    arguments = parser.parse_args()
    arguments.jobs = arguments.jobs or jobs
    return arguments


def main(arguments: argparse.Namespace, data_directory: Path) -> None:
    sources = {name: data_directory / name for name in INPUT_WRITERS if name in arguments.inputs}
    for name, source in sources.items():
        if not (marks_path := Path(f"{source}-marks.csv")).exists():
            INPUT_WRITERS[name](source)
            write_review_files(source, Path(f"{source}.csv"), marks_path)
    pythons = [[sys.executable], *([shlex.split(arguments.baseline)] if arguments.baseline else [])]
    columns = ["cold"] * ("short" in sources) + list(sources)
    ratios = [f"{a} / {b}" for a, b in RATIOS if {a, b} <= {*columns}]
    header = ["Job", *columns, *ratios, "Peak MB"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for job in arguments.jobs:
        timings = time_releases(job, sources, pythons, arguments)
        print(f"| {' | '.join(format_row(job, timings, columns))} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary:
        main(options, (options.data or Path(temporary)).absolute())
