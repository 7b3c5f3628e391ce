"""`fricative correct`."""

from pathlib import Path
from typing import Annotated

from fricative.cli.console import escape_controls, print_message
from fricative.cli.options import ForceOption, LabelledCorpus, Option
from fricative.report.correct import correct_labels


def correct(
    corpus: LabelledCorpus,
    marks: Annotated[Path, Option("The marks.csv that the report's page saved.", metavar="FILE")],
    output: Annotated[
        Path,
        Option("A directory for the TextGrids, or one .TextGrid.", "-o", "--output", metavar="OUT"),
    ],
    force: ForceOption = False,
) -> None:
    """Write copies of the TextGrids with a review's corrected labels and boundaries.

    Only the phone tiers change, and the originals are never modified. Use the copies with
    --labels DIR.
    """
    changes = correct_labels(corpus, output, marks=marks, force=force)
    phones = f"{len(changes):,} phone{'s' * (len(changes) != 1)}"
    message = f"Changed {phones} in {len(set(changes['output'])):,} of the TextGrids"
    print_message(escape_controls(f"{message} in {output}."))
