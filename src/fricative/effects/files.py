"""The effects on files and directories, with a report of what changed."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fricative import __version__
from fricative._utils.output_paths import validate_output_directory, validate_output_paths
from fricative.analysis.job import Job
from fricative.analysis.runner import run_job
from fricative.audio.output_format import SourceFormat, choose_output_format
from fricative.audio.writer import write_audio
from fricative.corpus.corpus import Corpus
from fricative.corpus.mirroring import get_mirrored_path
from fricative.corpus.options import PathLike
from fricative.corpus.recording import Recording
from fricative.effects.engine import EffectConfig
from fricative.effects.export import EXPORT_SUFFIXES, TrackActivity, export_activity
from fricative.effects.recordings import create_recording_engine, process_file_blocks
from fricative.effects.resume import ResumeLog
from fricative.errors import InputError, UsageError
from fricative.tables.schema import RowSchema
from fricative.tables.table import Table
from fricative.tables.writers import get_table_writer, write_table


class TrackReport(NamedTuple):
    """What changed in one track of a file. Times are in seconds."""

    file: str
    output: str
    channels: str
    duration: float
    events: int
    changed: float
    median_cut_db: float | None
    max_cut_db: float | None


class OutputOptions(NamedTuple):
    target: PathLike
    force: bool = False
    export_directory: PathLike | None = None
    report_path: PathLike | None = None


def process_files(config: EffectConfig, corpus: Corpus, options: OutputOptions) -> Table:
    """Write one file to the target, or mirror a directory into it. Return the report."""
    if not corpus.paths:
        raise UsageError("An array is returned as an array. Omit `target`.")
    target, recordings = Path(options.target), corpus.list_recordings(with_labels=False)
    is_single_file = len(corpus.paths) == 1 and corpus.paths[0].is_file()
    if not is_single_file and recordings:
        validate_output_directory(options.target)
    if options.export_directory:
        validate_output_directory(options.export_directory)
    names_directory = target.is_dir() or os.fspath(options.target).endswith(("/", os.sep))
    channel = corpus.options.channel
    log = None if is_single_file else ResumeLog(target, _describe_settings(config, channel))
    jobs = corpus.options.jobs if len(recordings) == 1 else 1
    writer = _FileWriter(config, options, names_directory or not is_single_file, channel, jobs, log)
    pending = [recording for recording in recordings if not writer.get_saved_reports(recording)]
    paths = [path for recording in pending for path in writer.list_output_paths(recording)]
    if options.report_path:
        get_table_writer(Path(options.report_path))
        paths.append(Path(options.report_path))
    validate_output_paths(paths, corpus.list_input_paths(with_labels=False), force=options.force)
    job = Job(writer, "Processing", reads_labels=False, releases_gil=True, splits_channels=False)
    reports = [report for _, track_reports in run_job(corpus, job) for report in track_reports]
    corpus.tally.resumed = len(recordings) - len(pending)
    table = RowSchema(TrackReport).collect(reports)
    if options.report_path:
        write_table(table, options.report_path, force=options.force)
    if log and not corpus.tally.failed:
        log.delete_file()
    return table


@dataclass(frozen=True)
class _FileWriter:
    config: EffectConfig
    options: OutputOptions
    is_directory: bool
    channel: int | None
    jobs: int | None
    log: ResumeLog | None
    """None for a single file."""

    def list_output_paths(self, recording: Recording) -> list[Path]:
        """Return the audio's path, followed by those of the exported files."""
        target = Path(self.options.target)
        paths = [get_mirrored_path(recording, target) if self.is_directory else target]
        if directory := self.options.export_directory:
            paths += [get_mirrored_path(recording, Path(directory), s) for s in EXPORT_SUFFIXES]
        return paths

    def get_saved_reports(self, recording: Recording) -> list[TrackReport]:
        """Return the reports of an earlier run whose outputs are still valid."""
        rows = self.log and self.log.get_result(self._list_logged_paths(recording))
        return [TrackReport(*row) for row in rows or ()]

    def __call__(self, recording: Recording) -> list[TrackReport]:
        if reports := self.get_saved_reports(recording):
            return reports
        reader, (target, *export_paths) = recording.sound, self.list_output_paths(recording)
        assert reader.file
        source = SourceFormat.from_file(reader.file)
        try:
            output_format = choose_output_format(target, source)
            engine = create_recording_engine(self.config, reader, self.channel, logs_activity=True)
        except UsageError as error:
            if not self.log:
                raise
            raise InputError(str(error)) from None  # the settings may suit the other files
        blocks = process_file_blocks(engine, reader, self.jobs)
        logs = zip(engine.groups, engine.engines, strict=True)
        tracks = [TrackActivity(group, each.activity) for group, each in logs if each.activity]
        try:
            write_audio(target, blocks, source, output_format, force=self.options.force)
            if export_paths:
                export_activity(export_paths, tracks, source, force=self.options.force)
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}.", error.filename) from None
        reports = [_build_report(recording, target, track) for track in tracks]
        if self.log:
            self.log.add_result(self._list_logged_paths(recording), reports)
        return reports

    def _list_logged_paths(self, recording: Recording) -> list[Path]:
        assert recording.path
        return [recording.path, *self.list_output_paths(recording)]


def _build_report(recording: Recording, target: Path, track: TrackActivity) -> TrackReport:
    duration = recording.sound.duration
    events = track.log.list_events(duration)
    cuts_db = [event.cut_db for event in events if event.cut_db is not None]
    return TrackReport(
        file=recording.name,
        output=str(target),
        channels=track.name,
        duration=round(duration, 3),
        events=len(events),
        changed=round(sum((event.end - event.start for event in events), 0.0), 3),
        median_cut_db=round(float(np.median(cuts_db)), 1) if cuts_db else None,
        max_cut_db=round(max(cuts_db), 1) if cuts_db else None,
    )


def _describe_settings(config: EffectConfig, channel: int | None) -> str:
    """Describe all that the output samples depend on, besides the input."""
    graph = config.network.to_file().graph if config.network else None
    return repr((__version__, config._replace(network=None), channel, zlib.crc32(graph or b"")))
