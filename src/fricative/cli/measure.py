"""`fricative measure`."""

from pathlib import Path
from typing import Annotated

from fricative.cli.options import LabelledCorpus, ModelOption, Option, TableOutput
from fricative.errors import UsageError
from fricative.measurement.config import MeasureConfig
from fricative.measurement.groups import MEASURE_GROUPS
from fricative.measurement.recipes import RecipeName
from fricative.measurement.sibilant_index import DEFAULT_MIN_TOKENS
from fricative.measurement.table import stream_measured_rows

BandOption = Annotated[
    str | None,
    Option(
        "The band to measure, in Hz, such as 1000-7500. Default: the widest that every "
        "wide-band recording supports, up to 1000-15000.",
        metavar="LOW-HIGH",
        is_list=True,
    ),
]
SpotOption = Annotated[bool, Option("Spot the tokens with the model, even where there are labels.")]


def measure(
    corpus: LabelledCorpus,
    output: TableOutput,
    recipe: Annotated[
        RecipeName, Option("A multitaper spectrum, or Praat's moments of the whole token.")
    ] = "multitaper",
    phones: Annotated[
        str | None,
        Option("The phones, in ARPAbet or IPA. Default: s,sh,f,th.", metavar="LIST", is_list=True),
    ] = None,
    measures: Annotated[
        str | None,
        Option(f"Add measures: {', '.join(MEASURE_GROUPS)} or all.", metavar="LIST", is_list=True),
    ] = None,
    band: BandOption = None,
    window: Annotated[
        str | None,
        Option("The window: 40ms, or 50% of the token. Default: 20ms.", metavar="LENGTH"),
    ] = None,
    window_position: Annotated[
        float | None,
        Option("The window's centre in the token, from 0 to 1. Default: 0.5.", metavar="FRACTION"),
    ] = None,
    points: Annotated[
        int | None, Option("Give a row for each of N points through the token.", metavar="N")
    ] = None,
    formant_ceiling: Annotated[
        float | None,
        Option("The limit of five formants. Default: 5500, or 5000 for a man.", metavar="HZ"),
    ] = None,
    spectra: Annotated[
        Path | None, Option("Also write each token's spectrum, as a long table.")
    ] = None,
    exclude: Annotated[
        Path | None,
        Option("Apply the corrections and exclusions saved from a report.", "--exclude", "--marks"),
    ] = None,
    index_tokens: Annotated[
        int, Option("How many /s/ and /sh/ a speaker needs for the index.", metavar="N")
    ] = DEFAULT_MIN_TOKENS,
    spot: SpotOption = False,
    model: ModelOption = "default",
) -> None:
    """Take acoustic measurements of each token.

    Tokens come from the labels, or from spotting where a recording has no label file.
    """
    options = {name: value for name, value in locals().items() if name != "output"}
    if spectra and output.path and spectra.resolve() == output.path.resolve():
        raise UsageError(f"`spectra` and `output` are both {spectra}. Name two files.")
    config = MeasureConfig.from_options(**options)
    output.write(stream_measured_rows(corpus, config, journal=output.journal, force=output.force))
