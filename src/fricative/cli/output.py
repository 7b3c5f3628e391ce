"""The destination of a command's table: a terminal, a pipe or a file."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fricative._utils.checkpoints import CheckpointStore, use_checkpoint_store
from fricative._utils.output_paths import validate_output_paths
from fricative.analysis.journal import Journal, compute_fingerprint, get_sidecar_path, open_journal
from fricative.analysis.label_export import EXPORT_SUFFIXES, LabelExporter
from fricative.cli.console import print_message
from fricative.cli.terminal_table import format_aligned
from fricative.corpus.corpus import Corpus
from fricative.errors import UsageError
from fricative.tables.stream import RowStream
from fricative.tables.table import Table
from fricative.tables.writers import TABLE_WRITERS, format_delimited, get_table_writer, write_table

OUTPUT_FORMATS = ".csv, .tsv, .jsonl, .parquet, .TextGrid or .txt (Audacity)"
# These options do not affect the rows, so a resumed run may change them.
_EXECUTION_OPTIONS = ("jobs", "scheduler", "force")


class TableDestination:
    """`path` is None for standard output. `journal` is set while a corpus is written to a file."""

    def __init__(self, path: Path | None, *, force: bool = False) -> None:
        self.path = None if path == Path("-") else path
        self.force = force
        self.journal: Journal | None = None
        self._exporter: LabelExporter | None = None

    @contextmanager
    def open(self, command: str, values: dict[str, Any], corpus: Corpus | None) -> Iterator[None]:
        """Validate the path before any work, and save progress until the block succeeds.

        `values` holds the parsed options of `command`.
        """
        if self.path is None:
            yield
            return
        with_labels = "labels" in values
        option_files = _list_option_files(values)
        self._validate_path(self.path, option_files, corpus, with_labels)
        if corpus is None:
            yield
            return
        checkpoints = CheckpointStore(get_sidecar_path(self.path.absolute(), ".checkpoints"))
        with ExitStack() as stack:
            stack.enter_context(use_checkpoint_store(checkpoints))
            if len(corpus) > 1:
                shared_files = corpus.get_index(with_labels=with_labels).shared_input_paths
                settings = _serialize_settings(command, values, option_files + shared_files)
                self.journal = stack.enter_context(open_journal(self.path, settings))
            try:
                yield
            except KeyboardInterrupt:
                if self.journal and not self.journal.is_empty:
                    done_count = corpus.tally.done
                    print_message(f"{done_count:,} recordings are done. The same command resumes.")
                elif checkpoints.directory.exists():
                    print_message("The progress is saved. The same command resumes.")
                raise
            checkpoints.delete_files()

    def write(self, table: Table | RowStream) -> None:
        if self.path is None:
            _print_table(table)
        elif self._exporter:
            self._exporter.write_table(table)
            if self.path.is_dir():
                print_message(f"Wrote a file for each recording into the directory {self.path}.")
        else:
            write_table(table, self.path, force=self.force)

    def _validate_path(
        self, path: Path, option_files: list[Path], corpus: Corpus | None, with_labels: bool
    ) -> None:
        suffix = path.suffix.lower()
        if suffix not in (*TABLE_WRITERS, *EXPORT_SUFFIXES):
            raise UsageError(f"{path}: the suffix selects the format: {OUTPUT_FORMATS}.")
        output_paths, input_paths = [path], list(option_files)
        if corpus is not None:
            input_paths += corpus.list_input_paths(with_labels=with_labels)
        if corpus is not None and suffix in EXPORT_SUFFIXES:
            self._exporter = LabelExporter(corpus, path, with_labels=with_labels, force=self.force)
            output_paths = list(self._exporter.output_paths.values())
            input_paths += self._exporter.list_copied_paths()
        else:
            get_table_writer(path)
        validate_output_paths(output_paths, input_paths, force=self.force)


def _print_table(table: Table | RowStream) -> None:
    for text in (format_aligned if sys.stdout.isatty() else format_delimited)(table):
        try:
            print(text, end="", flush=True)
        except OSError as error:
            error.filename = "standard output"
            raise


def _list_option_files(values: dict[str, Any]) -> list[Path]:
    """Return the files that options name, such as a model, a speaker table or marks."""
    texts = (v for name, v in values.items() if name != "output" and isinstance(v, str | Path))
    return [Path(text) for text in texts if os.path.isfile(text)]  # noqa: PTH113 (any text)


def _serialize_settings(command: str, values: dict[str, Any], shared_files: list[Path]) -> str:
    """Describe all that a run's rows depend on, besides each recording's own files."""
    package = Path(__file__).parents[1]
    release_files = [package / "__init__.py", *sorted(package.glob("models/bundled/*"))]
    options = {name: value for name, value in values.items() if name not in _EXECUTION_OPTIONS}
    return repr((command, options, compute_fingerprint(shared_files + release_files)))
