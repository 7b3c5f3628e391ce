"""The options that commands share, as parameter annotations."""

from pathlib import Path
from typing import Annotated, Any

from fricative.cli.output import OUTPUT_FORMATS, TableDestination
from fricative.cli.parsing import Argument as Argument
from fricative.cli.parsing import Option as Option
from fricative.cli.parsing import OptionGroup
from fricative.corpus.corpus import Corpus

type ModelOption = Annotated[str, Option("default, live, or a model file.", metavar="M")]
type ClassesOption = Annotated[
    str | None,
    Option(
        "The classes to choose among, such as s,sh,z. Default: the model's own.",
        metavar="A,B",
        is_list=True,
    ),
]
type ForceOption = Annotated[bool, Option("Replace the output if it exists.")]
type PathsArgument = Annotated[
    list[Path],
    Argument("A recording, or a directory to search recursively.", metavar="PATH"),
]
type ChannelOption = Annotated[
    int | None,
    Option("The only channel to use, from 1. Default: where the speech is.", metavar="N"),
]
type SpeakersOption = Annotated[
    Path | None, Option("A table of speakers, whose columns are joined to the results.")
]
type SpeakerFromOption = Annotated[
    str | None,
    Option(
        "folder, file, or a regular expression whose first group is the speaker in the path; "
        "other named groups, such as (?P<session>...), become columns. "
        "Default: the tier's speaker, or else the directory.",
        metavar="RULE",
    ),
]
type JobsOption = Annotated[
    int | None, Option("Cores to use. Default: all, for a long job.", "-j", "--jobs", metavar="N")
]
type SchedulerOption = Annotated[
    str | None, Option("Run on the Dask cluster at this address.", metavar="ADDRESS")
]


def _collect_audio_options(
    source: PathsArgument,
    channel: ChannelOption = None,
    speakers: SpeakersOption = None,
    speaker_from: SpeakerFromOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> dict[str, Any]:
    return {**locals(), "on_error": "warn"}


type AudioOptions = Annotated[dict[str, Any], OptionGroup(_collect_audio_options, "reading")]
"""The `Corpus` arguments that every command has."""


def _build_audio_corpus(options: AudioOptions) -> Corpus:
    return Corpus(**options)


def _build_labelled_corpus(
    options: AudioOptions,
    labels: Annotated[
        Path | None,
        Option("A label file, or a directory of them. Default: beside the audio.", metavar="PATH"),
    ] = None,
    tier: Annotated[
        list[str] | None,
        Option("The phone tier's name or number; may be repeated.", metavar="NAME"),
    ] = None,
    word_tier: Annotated[
        list[str] | None, Option("The word tier's name or number.", metavar="NAME")
    ] = None,
    phoneset: Annotated[
        str | None, Option("arpabet, timit, ipa or sampa. Default: inferred.", metavar="SET")
    ] = None,
    phone_map: Annotated[
        Path | None, Option("A table of your own labels and the phones that they stand for.")
    ] = None,
) -> Corpus:
    return Corpus(
        **options,
        labels=labels,
        tier=tier,
        word_tier=word_tier,
        phoneset=phoneset,
        phone_map=phone_map,
    )


def _build_destination(
    output: Annotated[
        Path | None,
        Option(
            f"The file to write: {OUTPUT_FORMATS}. Default: standard output.",
            "-o",
            "--output",
            metavar="OUT",
        ),
    ] = None,
    force: ForceOption = False,
) -> TableDestination:
    return TableDestination(output, force=force)


type AudioCorpus = Annotated[Corpus, OptionGroup(_build_audio_corpus, "reading")]
type LabelledCorpus = Annotated[Corpus, OptionGroup(_build_labelled_corpus, "reading")]
type TableOutput = Annotated[TableDestination, OptionGroup(_build_destination, "writing")]
