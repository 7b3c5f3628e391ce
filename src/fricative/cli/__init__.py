"""The command line: it parses options, makes one library call and writes the result."""

from collections.abc import Sequence

EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:  # The import is inside the handler, so that Ctrl-C during start-up prints no traceback.
        from fricative.cli.process import configure_process

        if argv is None:  # Otherwise the process belongs to the caller.
            configure_process()
        from fricative.cli.shell import run_command_line

        return run_command_line(argv)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
