"""Messages and diagnostics on standard error."""

import sys
from collections import Counter

from fricative._utils.diagnostics import Diagnostic
from fricative.cli.flags import translate_parameters

# For each topic. Every error is printed.
MAX_PRINTED_COUNTS = {"warning": 20, "note": 3}

_CHECK_HINT = "; `check` lists them all"
# The topics that arise after reading, which `check` therefore does not report.
_HINTS_BY_TOPIC = {
    "flagged words": "; the tier `alignment scores` marks them all",
    "predicted words": "; the tier `alignment scores` marks them all",
    "spotted": "; the column `source` marks them all",
} | dict.fromkeys(
    (
        *("older TextGrid", "unaligned TextGrid", "unaligned utterances", "unknown words"),
        *("doubtful transcript", "separate tracks", "not copied", "lossy output"),
        *("unusable token", "model-labelled tokens", "phone not spotted", "conflicting mark"),
        *("below the band", "similar values"),
    ),
    "",
)

_CONTROL_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def escape_controls(text: str) -> str:
    """Escape control characters, so that a label or a file name cannot control the terminal."""
    return text.translate(_CONTROL_ESCAPES)


def print_message(text: str) -> None:
    print("\n".join(map(escape_controls, text.split("\n"))), file=sys.stderr, flush=True)


class DiagnosticPrinter:
    """Prints each distinct diagnostic, up to a limit for each topic."""

    def __init__(self, *, errors_only: bool = False) -> None:
        self._levels = ("error",) if errors_only else ("error", *MAX_PRINTED_COUNTS)
        self._printed: set[Diagnostic] = set()
        self._counts: Counter[tuple[str, str]] = Counter()

    def __call__(self, diagnostic: Diagnostic) -> None:
        level, topic = diagnostic.level, diagnostic.topic
        if level not in self._levels or diagnostic in self._printed:
            return
        self._counts[level, topic] += 1
        count, max_count = self._counts[level, topic], MAX_PRINTED_COUNTS.get(level)
        if max_count is None or count <= max_count:
            self._printed.add(diagnostic)
            translated = diagnostic._replace(message=translate_parameters(diagnostic.message))
            print_message(escape_controls(f"{level}: {translated}"))
        elif count == max_count + 1:
            hint = _HINTS_BY_TOPIC.get(topic, _CHECK_HINT)
            print_message(f"{level}: more files likewise ({topic}){hint}.")
