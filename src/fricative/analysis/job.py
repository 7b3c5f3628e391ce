"""The description of a job, and its outcome for one recording."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from fricative._utils.checkpoints import CheckpointStore, use_checkpoint_store
from fricative._utils.diagnostics import Diagnostic, collect_diagnostics
from fricative.corpus.recording import Recording
from fricative.corpus.track import Track
from fricative.errors import FricativeError, InputError, MissingExtraError, UsageError
from fricative.labels.tiers import NoLabelsError

if TYPE_CHECKING:
    from fricative.models.network.model import Network


@dataclass(frozen=True)
class Outcome[Result]:
    """The result for each track of a recording, or the error that prevented them."""

    results: list[tuple[Track | None, Result]]
    """The track is None if the job received the whole recording."""
    diagnostics: list[Diagnostic]
    error: Exception | None = None
    """An `InputError` always has a path."""


@dataclass(frozen=True)
class Job[Result]:
    """A picklable function of one recording, with what the runner must know to schedule it."""

    function: Callable[[Recording], Result]
    description: str
    """The label of the progress bar."""
    _: KW_ONLY
    reads_labels: bool = True
    releases_gil: bool = False
    """Whether `function` is thread-safe and spends most of its time without the GIL."""
    splits_channels: bool = True
    """Whether `function` is called for each channel that holds a speaker, with a view of it."""
    spotting_network: Network | None = None
    """Set if `function` spots every recording, so that one pass also selects the channels."""
    checkpoints: CheckpointStore | None = None
    """Set by the runner. It has a namespace for each recording's name."""

    def process_recording(self, recording: Recording) -> Outcome[Result]:
        """Call `function`, capturing its diagnostics and any error that concerns this input."""
        store = self.checkpoints and self.checkpoints.select_namespace(recording.name)
        with collect_diagnostics() as diagnostics, use_checkpoint_store(store), recording:
            try:
                views = self._split_channels(recording)
                return Outcome([(view.track, self.function(view)) for view in views], diagnostics)
            except UsageError, MissingExtraError:
                raise
            except InputError as error:
                # A new instance, since the traceback would keep the recording's samples alive.
                located = type(error)(error.cause, error.path or recording.display_name)
                return Outcome([], diagnostics, located)
            except Exception as error:
                return Outcome([], diagnostics, error)

    def _split_channels(self, recording: Recording) -> list[Recording]:
        channel_count = 1
        with suppress(InputError):  # `function` raises it again, if it needs the audio.
            channel_count = recording.sound.channel_count if self.splits_channels else 1
        if channel_count == 1:
            return [recording]
        from fricative.analysis.channels.tracks import split_recording

        return split_recording(
            recording, with_labels=self.reads_labels, spotting_network=self.spotting_network
        )


def describe_error(error: Exception, recording: Recording) -> Diagnostic:
    """Describe a failure. A recording without labels is only skipped, unless it is explicit."""
    path, message = recording.display_name, str(error)
    if isinstance(error, InputError):
        path, message = error.path or path, error.cause
    elif not isinstance(error, FricativeError):
        message = f"could not be processed ({type(error).__name__}: {message})."
    message = message.replace("\n", " ")
    if isinstance(error, NoLabelsError) and not recording.is_explicit:
        return Diagnostic("warning", "skipped", path, f"skipped: {message}")
    return Diagnostic("error", "failed", path, message)
