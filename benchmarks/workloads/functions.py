"""Times one public function on a corpus joined into an array: functions.py NAME DIRECTORY.

everything.py runs it in a new interpreter, which may have another release installed, so it uses
only the public API. The functions that only wrap a command (`align`, `check`, `contrast`,
`correct_labels`, `evaluate`, `reproduce`, `train`, `write_report`) are timed as commands.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

import fricative

WARM_UP_SECONDS = 2
MAP_FRAME_STEP = 40  # 1,500 points from 8 minutes.


class Workload(NamedTuple):
    paths: list[Path]
    audio: tuple[np.ndarray, int]

    @property
    def labels(self) -> list[tuple[float, float, str]]:
        seconds = len(self.audio[0]) / self.audio[1]
        return [(start, start + 0.1, "s") for start in np.arange(0, seconds - 0.1, 1)]

    def compute_points(self) -> np.ndarray:
        embedding = fricative.frame_probabilities(self.audio).embedding
        return embedding[:: min(MAP_FRAME_STEP, len(embedding) // 200 + 1)]

    def fit_estimator(self, estimator: Any) -> tuple[Any, np.ndarray]:
        """Fit every second point, and return the estimator with the other points."""
        points = self.compute_points()
        return estimator.fit(points[::2]), points[1::2]


def transform_points(fitted: tuple[Any, np.ndarray]) -> None:
    estimator, points = fitted
    estimator.transform(points)


def write_temporary_table(table: Any) -> None:
    with tempfile.TemporaryDirectory() as directory:
        fricative.write_table(table, Path(directory, "table.csv"))


FUNCTIONS: dict[str, Callable[[Any], object]] = {
    "spot()": lambda w: fricative.spot(w.audio),
    "classify()": lambda w: fricative.classify(w.audio, labels=w.labels),
    "measure()": lambda w: fricative.measure(w.audio, labels=w.labels),
    "frame_probabilities()": lambda w: fricative.frame_probabilities(w.audio),
    "frame_features()": lambda w: fricative.frame_features(*w.audio),
    "feature_table()": lambda w: fricative.feature_table(w.audio),
    "deess()": lambda w: fricative.deess(w.audio),
    "lower()": lambda w: fricative.lower(w.audio),
    "Spotter.push()": lambda w: fricative.Spotter(w.audio[1]).push(w.audio[0]),
    "DeEsser.push()": lambda w: fricative.DeEsser(w.audio[1]).push(w.audio[0]),
    "Lowerer.push()": lambda w: fricative.Lowerer(w.audio[1]).push(w.audio[0]),
    "read_audio()": lambda w: [len(fricative.read_audio(path).samples) for path in w.paths],
    "read_labels()": lambda w: [
        len(fricative.read_labels(path.with_suffix(".TextGrid")).phones) for path in w.paths
    ],
    "Corpus()": lambda w: len(fricative.Corpus(w.paths)),
    "load_model()": lambda _: fricative.load_model(),
    "write_table()": write_temporary_table,
    "DiffusionMap.fit()": lambda points: fricative.DiffusionMap().fit(points),
    "DiffusionMap.transform()": transform_points,
    "TSNE.fit()": lambda points: fricative.TSNE().fit(points),
    "TSNE.transform()": transform_points,
}
# These functions take the result of a step that is not timed.
PREPARATIONS: dict[str, Callable[[Workload], Any]] = {
    "write_table()": lambda w: fricative.measure(w.audio, labels=w.labels, points=20),
    "DiffusionMap.fit()": Workload.compute_points,
    "DiffusionMap.transform()": lambda w: w.fit_estimator(fricative.DiffusionMap()),
    "TSNE.fit()": Workload.compute_points,
    "TSNE.transform()": lambda w: w.fit_estimator(fricative.TSNE()),
}


def time_function(name: str, workload: Workload) -> tuple[float, float]:
    """Return the wall time and the CPU time."""
    argument = PREPARATIONS[name](workload) if name in PREPARATIONS else workload
    start, cpu_start = time.perf_counter(), time.process_time()
    FUNCTIONS[name](argument)
    return time.perf_counter() - start, time.process_time() - cpu_start


def main(name: str, directory: str) -> None:
    paths = sorted(p for p in Path(directory).rglob("*") if p.suffix in (".wav", ".flac"))
    samples = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])
    sample_rate = soundfile.info(paths[0]).samplerate
    time_function(
        name, Workload(paths[:1], (samples[: WARM_UP_SECONDS * sample_rate], sample_rate))
    )
    print(*time_function(name, Workload(paths, (samples, sample_rate))))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
