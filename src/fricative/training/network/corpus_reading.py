"""Decodes a labelled corpus, or a directory of non-speech recordings, into a store."""

from functools import partial
from pathlib import Path

from fricative._utils.frame_grid import FRAME_GRID
from fricative.analysis.job import Job
from fricative.analysis.runner import run_job
from fricative.corpus.corpus import Corpus
from fricative.corpus.recording import Recording
from fricative.errors import InputError
from fricative.training.network.boundaries import snap_boundaries
from fricative.training.network.labelling import label_samples
from fricative.training.network.recipe import Recipe
from fricative.training.network.store import LabelledAudio, SpeechStore, write_store

MAX_BACKGROUND_SECONDS = 120


def store_speech(corpus: Corpus, recipe: Recipe, directory: Path) -> SpeechStore:
    return _store_recordings(corpus, Job(partial(_read_speech, recipe), "Reading"), directory)


def store_background(background_directory: Path, directory: Path) -> SpeechStore:
    job = Job(_read_background, "Reading background", reads_labels=False)
    return _store_recordings(Corpus(background_directory), job, directory)


def _store_recordings(corpus: Corpus, job: Job[LabelledAudio], directory: Path) -> SpeechStore:
    store = write_store(directory, (audio for _, audio in run_job(corpus, job)))
    if store is None:
        raise InputError("contains no usable recording to train on.", corpus.name)
    return store


def _read_speech(recipe: Recipe, recording: Recording) -> LabelledAudio:
    phones, reader = recording.reference_phones, recording.sound
    samples = reader.read_resampled(0, reader.duration, sample_rate=FRAME_GRID.sample_rate)
    audio = label_samples(samples, phones, recording.words)
    if recipe.refine_boundaries:
        audio = audio._replace(boundaries=snap_boundaries(audio))
    return audio._replace(speaker=recording.speaker, source=recipe.find_source_name(recording.path))


def _read_background(recording: Recording) -> LabelledAudio:
    duration = min(recording.sound.duration, MAX_BACKGROUND_SECONDS)
    samples = recording.sound.read_resampled(0, duration, sample_rate=FRAME_GRID.sample_rate)
    return label_samples(samples, [])._replace(speaker=str(recording.relative_path.parent))
