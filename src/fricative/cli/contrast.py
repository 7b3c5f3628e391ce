"""`fricative contrast`."""

from pathlib import Path
from typing import Annotated

from fricative._utils.output_paths import validate_output_path
from fricative.cli.options import Argument, ForceOption, Option
from fricative.cli.output import TableDestination
from fricative.errors import UsageError
from fricative.measurement.contrast.contrast import FIGURE_SUFFIXES
from fricative.measurement.contrast.contrast import contrast as compute_contrasts
from fricative.measurement.sibilant_index import DEFAULT_MIN_TOKENS
from fricative.tables.writers import TABLE_WRITERS

_SUFFIXES = (*TABLE_WRITERS, *FIGURE_SUFFIXES)


def contrast(
    table: Annotated[Path, Argument("A table from measure.")],
    pair: Annotated[
        str, Option("The two phones, in ARPAbet or IPA.", metavar="A,B", is_list=True)
    ] = "s,sh",
    by: Annotated[
        list[str] | None,
        Option("Columns that divide a speaker's tokens.", metavar="COLUMN"),
    ] = None,
    measure: Annotated[str, Option("The column for the means and d'.", metavar="COLUMN")] = "cog",
    pillai: Annotated[
        str | None,
        Option(
            "The columns for the Pillai score. Default: the four moments.",
            metavar="LIST",
            is_list=True,
        ),
    ] = None,
    min_tokens: Annotated[
        int, Option("How many tokens of each phone a group needs.", metavar="N")
    ] = DEFAULT_MIN_TOKENS,
    seed: Annotated[int, Option("Determines the bootstrap resamples.", metavar="N")] = 0,
    output: Annotated[
        Path | None,
        Option(
            f"A table or a figure to write: {', '.join(_SUFFIXES)}. "
            "With a figure, or by default, the table goes to standard output.",
            "-o",
            "--output",
            metavar="OUT",
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Quantify how far apart two phones are, for each speaker and group."""
    figure = output if output and output.suffix.lower() in FIGURE_SUFFIXES else None
    destination = TableDestination(None if figure else output, force=force)
    if path := destination.path:
        if path.suffix.lower() not in TABLE_WRITERS:
            raise UsageError(f"{path}: the suffix selects the format: {', '.join(_SUFFIXES)}.")
        validate_output_path(path, [table], force=force)
    destination.write(
        compute_contrasts(
            table,
            pair=pair,
            by=by or (),
            measure=measure,
            pillai=pillai,
            min_tokens=min_tokens,
            seed=seed,
            figure=figure,
            force=force,
        )
    )
