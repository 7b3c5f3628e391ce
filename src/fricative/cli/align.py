"""`fricative align`."""

from pathlib import Path
from typing import Annotated, Any, cast

from fricative.cli.console import escape_controls, print_message
from fricative.cli.options import AudioOptions, ModelOption, Option
from fricative.cli.parsing import OptionGroup
from fricative.corpus.corpus import Corpus


def _build_transcribed_corpus(
    options: AudioOptions,
    labels: Annotated[
        Path | None,
        Option("A transcript, or a directory of them. Default: beside the audio.", metavar="PATH"),
    ] = None,
    tier: Annotated[
        list[str] | None,
        Option("An utterance tier's name or number; may be repeated.", metavar="NAME"),
    ] = None,
) -> Corpus:
    return Corpus(**options, labels=labels, tier=tier)


def align(
    corpus: Annotated[Corpus, OptionGroup(_build_transcribed_corpus, "reading")],
    output: Annotated[
        Path,
        Option("A directory for the TextGrids, or one .TextGrid.", "-o", "--output", metavar="OUT"),
    ],
    dictionary: Annotated[
        Path | None,
        Option("Pronunciations in MFA's or CMU's format, in ARPAbet or IPA.", metavar="FILE"),
    ] = None,
    units: Annotated[
        str, Option("What the transcripts hold: words, or phones separated by spaces.")
    ] = "words",
    model: ModelOption = "default",
    force: Annotated[
        bool, Option("Align again where a TextGrid exists. Your own tiers are kept.")
    ] = False,
) -> None:
    """Turn recordings and their transcripts into TextGrids with word and phone tiers.

    A transcript has its recording's name: plain text, timed columns, subtitles, or a TextGrid or
    ELAN file with utterance tiers. Without --dictionary or --units phones, it must be English.
    """
    from fricative.alignment import align as alignment  # loads Numba, which --help does not need

    table = alignment.align(
        corpus, output, dictionary=dictionary, units=cast(Any, units), model=model, force=force
    )
    if mismatched := [row.file for row in table if row.doubt]:
        files = ", ".join(mismatched)
        print_message(escape_controls(f"Compare the transcript with the speech in: {files}."))
    if unknown := {word for words in table["unknown_words"] if words for word in words.split()}:
        print_message(escape_controls(f"Not in the dictionary: {', '.join(sorted(unknown))}."))
