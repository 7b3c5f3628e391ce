"""What every command shares: dispatch, error reporting, the summary line and the exit status."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any

import fricative
from fricative._utils.diagnostics import handle_diagnostics
from fricative._utils.progress import use_progress_display
from fricative.cli import EXIT_INTERRUPTED
from fricative.cli.commands import COMMANDS
from fricative.cli.console import DiagnosticPrinter, escape_controls, print_message
from fricative.cli.flags import translate_parameters, use_flags
from fricative.cli.parsing import Parser, build_arguments, map_parameters_to_flags, parse_values
from fricative.cli.progress_display import ProgressDisplay
from fricative.errors import FricativeError, UsageError

if TYPE_CHECKING:
    from fricative.corpus.corpus import Corpus

EXIT_FAILURE, EXIT_USAGE, EXIT_BROKEN_PIPE = 1, 2, 141


def run_command_line(argv: Sequence[str] | None) -> int:
    """Run a command line, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # IPA must survive a pipe on Windows.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name, *arguments = list(sys.argv[1:] if argv is None else argv) or [""]
    try:
        with _handle_termination_signals():
            if name not in COMMANDS:
                with _report_errors():
                    _run_without_command([name, *arguments] if name else [])
            else:
                command = getattr(import_module(f"fricative.cli.{name}"), name)
                with use_flags(map_parameters_to_flags(command)), _report_errors():
                    _run_command(name, command, arguments)
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except KeyboardInterrupt:
        print_message("Interrupted.")
        return EXIT_INTERRUPTED
    return 0


@contextmanager
def report_statistics(corpus: Corpus) -> Iterator[Corpus]:
    """End with the summary line, and with status 1 if a file failed or none succeeded."""
    yield corpus
    if corpus.tally.found:
        print_message(str(corpus.tally))
        if corpus.tally.failed or not corpus.tally.done:
            raise SystemExit(EXIT_FAILURE)


def _run_command(name: str, command: Callable[..., None], argv: list[str]) -> None:
    values = parse_values(name, command, argv)
    arguments = build_arguments(command, values)

    from fricative.cli.output import TableDestination
    from fricative.corpus.corpus import Corpus

    corpus = _find_instance(arguments, Corpus)
    destination = _find_instance(arguments, TableDestination)
    with (
        nullcontext() if corpus is None else report_statistics(corpus),
        nullcontext() if destination is None else destination.open(name, values, corpus),
    ):
        command(**arguments)


def _find_instance[Value](arguments: dict[str, Any], value_type: type[Value]) -> Value | None:
    return next((value for value in arguments.values() if isinstance(value, value_type)), None)


def _run_without_command(argv: list[str]) -> None:
    """Print the version, the list of commands, or the closest command to a misspelt one."""
    listing = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        prog="fricative",
        usage="%(prog)s COMMAND [options]",
        description="Find, classify, measure and map /s/, /sh/, /f/ and /th/ in speech."
        f"\n\ncommands:\n{listing}",
        epilog="`fricative COMMAND --help` gives a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if argv and not argv[0].startswith("-"):
        from difflib import get_close_matches

        matches = get_close_matches(argv[0], COMMANDS, n=1)
        parser.error(f"no command {argv[0]!r}" + "".join(f"; try {match}" for match in matches))
    if parser.parse_args(argv).version:
        print(f"fricative {fricative.__version__}")
    else:
        parser.print_help(sys.stderr)
        raise SystemExit(EXIT_USAGE)


@contextmanager
def _handle_termination_signals() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that no partial file remains."""
    received = []

    def raise_interrupt(signal_number: int, _: object) -> None:
        received.append(signal_number)
        raise KeyboardInterrupt

    # A shell starts a background job with SIGINT ignored, and that must stay so.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    previous_handlers = {number: signal.signal(number, raise_interrupt) for number in numbers}
    try:
        yield
    except Exception:
        if received:  # An extension module turns an interrupt during its import into ImportError.
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


@contextmanager
def _report_errors() -> Iterator[None]:
    """Print diagnostics, warnings and progress, and convert an error to its exit status."""
    try:
        with (
            warnings.catch_warnings(),
            handle_diagnostics(DiagnosticPrinter()),
            closing(ProgressDisplay()) as display,
            use_progress_display(display),
        ):
            warnings.showwarning = lambda message, *_, **__: print_message(f"warning: {message}")
            yield
    except BrokenPipeError:  # As after `| head`.
        _discard_stdout()
        raise SystemExit(EXIT_BROKEN_PIPE) from None
    except (FricativeError, OSError, MemoryError) as error:
        print_message(escape_controls(f"error: {_format_error(error)}"))
        try:
            sys.stdout.flush()
        except OSError:
            _discard_stdout()
        raise SystemExit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE) from None


def _discard_stdout() -> None:
    """Prevent Python from retrying a failed write at exit, and reporting it again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {translate_parameters(str(error.strerror))}."
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    return translate_parameters(str(error))
