"""The `reproduce` entry point."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fricative._utils.atomic import write_atomically
from fricative._utils.output_paths import validate_output_directory, validate_output_paths
from fricative.analysis.model_loading import load_network
from fricative.corpus.corpus import CorpusSource, resolve_corpus
from fricative.corpus.options import LabelSource, PathLike, PhoneMapSource, TierSelector
from fricative.errors import UsageError, require_extra
from fricative.reproduction import comparison, records
from fricative.reproduction.bootstrap import ExperimentScores
from fricative.reproduction.network_features import read_matching_embedding
from fricative.reproduction.protocols import Experiment, run_study
from fricative.reproduction.sampling import drop_sa_sentences, sample_groups
from fricative.reproduction.studies import STUDIES
from fricative.reproduction.summary import format_summary
from fricative.segments import FRICATIVES
from fricative.tables.stream import RowStream
from fricative.tables.table import Table
from fricative.tables.writers import get_table_writer
from fricative.training.classical.dataset import read_dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLE_FILES = ("claims.csv", "results.csv", "confusions.csv", "folds.csv", "predictions.csv")
_TEXT_FILES = ("summary.md", "settings.json")
_FIGURE_FILES = ("diffusion-map.png", "tsne.png", "confusions.png")


class Reproduction(NamedTuple):
    """The main tables of `reproduce`. Scores are in percent."""

    claims: Table
    results: Table
    confusions: Table


def reproduce(
    source: CorpusSource,
    output: PathLike,
    *,
    full: bool = False,
    sa: bool = False,
    seed: int = 0,
    force: bool = False,
    labels: LabelSource = None,
    tier: TierSelector = None,
    word_tier: TierSelector = None,
    phoneset: str | None = None,
    phone_map: PhoneMapSource = None,
    channel: int | None = None,
    speakers: PathLike | None = None,
    speaker_from: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Reproduction:
    """Rerun both papers on a corpus, and write their tables and figures.

    Requires the extra `plot`. docs/papers.md describes the protocols and the files.

    Parameters
    ----------
    source : path, list of paths or Corpus
        Labelled recordings of two speakers or more.
    output : path
        The output directory.
    full : bool
        Repeat each random split as often as its paper did.
    sa : bool
        Keep TIMIT's SA sentences, which every speaker reads.
    seed : int
        The seed of all random choices, from 0 to 2**32 - 1.
    force : bool
        Replace existing files in `output`.
    labels, tier, word_tier, phoneset, phone_map, channel, speakers, speaker_from, jobs, scheduler
        Reading options; see `Corpus`.

    Returns
    -------
    Reproduction
        The tables `claims`, `results` and `confusions`, with scores in percent.

    Examples
    --------
    A run requires a corpus of several speakers, and the example recording has only one:

    >>> fricative.reproduce("examples/soup.wav", tmp_path)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    fricative.errors.InputError: Cross-validation by speaker requires two speakers or more, ...
    """
    corpus = resolve_corpus(source, locals())
    require_extra("plot", "matplotlib")
    if not 0 <= seed < 2**32:
        raise UsageError(f"`seed` is {seed}, but must be from 0 to {2**32 - 1}.")
    validate_output_directory(output)
    directory = Path(output)
    paths = [directory / name for name in (*_TABLE_FILES, *_TEXT_FILES, *_FIGURE_FILES)]
    validate_output_paths(paths, corpus.list_input_paths(), force=force)

    dataset = read_dataset(corpus, FRICATIVES)
    dataset = dataset.select_tokens(dataset.frames.frame_counts > 0)
    dataset = dataset if sa else drop_sa_sentences(dataset)
    network = load_network("default")
    experiments = [
        run_study(
            study,
            group,
            sample,
            read_matching_embedding(corpus, sample, network),
            full=full,
            seed=seed,
        )
        for study in STUDIES
        for group, sample in sample_groups(study, dataset, corpus.speakers, seed).items()
    ]
    all_scores = [ExperimentScores(experiment, seed=seed) for experiment in experiments]
    reproduction = Reproduction(
        claims=comparison.tabulate_claims(all_scores),
        results=comparison.tabulate_results(all_scores),
        confusions=comparison.tabulate_confusions(all_scores),
    )

    token_tables = (records.stream_folds(experiments), records.stream_predictions(experiments))
    tables: list[Table | RowStream] = [*reproduction, *map(corpus.join_metadata, token_tables)]
    summary = format_summary(experiments, reproduction.claims, reproduction.results)
    settings = records.describe_settings(
        experiments, corpus=corpus.name, full=full, sa=sa, seed=seed
    )
    texts = (summary, json.dumps(settings, indent=2))
    figures = _draw_figures(experiments, all_scores, seed)
    # No file is renamed until all are complete, so a failure never mixes two runs' results.
    with ExitStack() as stack:

        def create_partial_file(name: str) -> Path:
            return stack.enter_context(write_atomically(directory / name, force=force))

        for name, table in zip(_TABLE_FILES, tables, strict=True):
            get_table_writer(Path(name))(table, create_partial_file(name))
        for name, text in zip(_TEXT_FILES, texts, strict=True):
            create_partial_file(name).write_text(text, encoding="utf-8")
        for name, figure in zip(_FIGURE_FILES, figures, strict=True):
            figure.savefig(create_partial_file(name), format="png", dpi=110)
    return reproduction


def _draw_figures(
    experiments: list[Experiment], all_scores: list[ExperimentScores], seed: int
) -> list[Figure]:
    from fricative.reproduction import figures  # requires the extra

    *diffusion_experiments, tsne_experiment = experiments
    return [
        figures.draw_diffusion_maps(diffusion_experiments, seed),
        figures.draw_tsne_map(tsne_experiment, seed),
        figures.draw_confusion_matrices(all_scores),
    ]
