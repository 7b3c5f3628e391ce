"""Output paths that mirror the layout of a corpus."""

from collections.abc import Iterable
from pathlib import Path

from fricative._utils.output_paths import validate_output_directory
from fricative.corpus.recording import Recording


def get_mirrored_path(
    recording: Recording, output_directory: Path, suffix: str | None = None
) -> Path:
    """Return the recording's path under `output_directory`, with `suffix` in place of its own.

    Where a.wav and a.flac would collide, `suffix` is appended instead.
    """
    path = output_directory / recording.relative_path
    if suffix is None:
        return path
    return path.with_suffix(suffix if recording.has_unique_stem else path.suffix + suffix)


def mirror_paths(
    recordings: Iterable[Recording], output_directory: Path, *, suffix: str | None = None
) -> dict[str, Path]:
    """Map each recording's name to its `get_mirrored_path`."""
    return {
        recording.name: get_mirrored_path(recording, output_directory, suffix)
        for recording in recordings
    }


def get_output_path(recording: Recording, output: Path, suffix: str) -> Path:
    """Return `output` if it names a file with `suffix`, or else the mirrored path under it."""
    if output.suffix.lower() == suffix.lower() and not output.is_dir():
        return output
    return get_mirrored_path(recording, output, suffix)


def map_output_paths(recordings: Iterable[Recording], output: Path, suffix: str) -> dict[str, Path]:
    """Map each recording's name to its `get_output_path`. Only one recording may name a file."""
    paths = {each.name: get_output_path(each, output, suffix) for each in recordings}
    if list(paths.values()) != [output]:
        validate_output_directory(output)
    return paths
