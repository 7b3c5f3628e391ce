"""`fricative report`."""

from pathlib import Path
from typing import Annotated

from fricative.cli.measure import BandOption, SpotOption
from fricative.cli.options import ClassesOption, ForceOption, LabelledCorpus, ModelOption, Option
from fricative.report.page.maps import MapMethod
from fricative.report.write import DEFAULT_MAX_MB, write_report


def report(
    corpus: LabelledCorpus,
    output: Annotated[
        Path,
        Option("An .html page, or a .png, .svg or .pdf figure.", "-o", "--output", metavar="OUT"),
    ],
    title: Annotated[str | None, Option("The heading.", metavar="TEXT")] = None,
    phones: Annotated[
        str | None,
        Option(
            "The phones, in ARPAbet or IPA. Default: the model's classes.",
            metavar="LIST",
            is_list=True,
        ),
    ] = None,
    map: Annotated[MapMethod, Option("The embedding of the page's map.")] = "diffusion",
    audio: Annotated[bool, Option("Omit the audio clips from the page.")] = True,
    max_mb: Annotated[
        float, Option("Add clips up to this page size.", metavar="MB")
    ] = DEFAULT_MAX_MB,
    band: BandOption = None,
    start: Annotated[float | None, Option("The figure's start time.", metavar="SECONDS")] = None,
    end: Annotated[float | None, Option("The figure's end time.", metavar="SECONDS")] = None,
    spot: SpotOption = False,
    model: ModelOption = "default",
    classes: ClassesOption = None,
    force: ForceOption = False,
) -> None:
    """Make a page with a playable map, mean spectra, confusions and a review list.

    The page is one file and works offline. With -o OUT.png, draw one recording's spectrogram
    with its fricatives marked.
    """
    write_report(
        corpus,
        output,
        title=title,
        phones=phones,
        map=map,
        audio=audio,
        max_mb=max_mb,
        band=band,
        start=start,
        end=end,
        spot=spot,
        model=model,
        classes=classes,
        force=force,
    )
