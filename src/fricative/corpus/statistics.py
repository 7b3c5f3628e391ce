"""The counts of one run over a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fricative._utils.diagnostics import Diagnostic, emit_diagnostic


@dataclass
class RunStatistics:
    """Counts of recordings. `str()` gives the summary line that ends every command."""

    found: int = 0
    paired: int | None = None
    """None for a job that reads no labels."""
    duplicates: int = 0
    done: int = 0
    resumed: int = 0
    """Those of `done` whose result came from an earlier run."""
    skipped: int = 0
    failed: int = 0
    done_names: list[str] = field(default_factory=list, repr=False)
    topics: Counter[str] = field(default_factory=Counter)
    """The number of files with a warning or a note, by topic."""

    def report_diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Count the diagnostics of one file, and emit them."""
        self.topics.update(
            dict.fromkeys((d.topic for d in diagnostics if d.level in ("warning", "note")), 1)
        )
        for diagnostic in diagnostics:
            emit_diagnostic(diagnostic)

    def __str__(self) -> str:
        resumed = f" ({self.resumed:,} in an earlier run)" if self.resumed else ""
        paired = "" if self.paired is None else f"{self.paired:,} paired with labels, "
        totals = (
            f"{self.found:,} recording{'s' * (self.found != 1)} found, {paired}"
            f"{self.done:,} done{resumed}, {self.skipped:,} skipped, {self.failed:,} failed"
        )
        counts = {"duplicate counted once": self.duplicates, **self.topics, "skipped": 0}
        details = (f"{topic}: {n:,} file{'s' * (n != 1)}" for topic, n in counts.items() if n)
        return "; ".join([totals, *details]) + "."
