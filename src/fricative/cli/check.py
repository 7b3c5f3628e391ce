"""`fricative check`."""

from typing import Annotated

from fricative._utils.diagnostics import handle_diagnostics
from fricative.analysis.check import stream_checked_rows
from fricative.cli.console import DiagnosticPrinter
from fricative.cli.flags import translate_parameters
from fricative.cli.options import LabelledCorpus, Option, TableOutput
from fricative.labels.phones.inventory import parse_phone_list


def check(
    corpus: LabelledCorpus,
    output: TableOutput,
    classes: Annotated[
        str, Option("The phones to count.", metavar="PHONES", is_list=True)
    ] = "s,sh,f,th",
) -> None:
    """Show what was found, paired, inferred and skipped: one row for each file."""
    phones = parse_phone_list(classes)
    with handle_diagnostics(DiagnosticPrinter(errors_only=True)):  # The table holds the others.
        output.write(
            stream_checked_rows(
                corpus, phones, journal=output.journal, format_notes=translate_parameters
            )
        )
