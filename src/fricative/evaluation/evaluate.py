"""The `evaluate` entry point."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from fricative._utils.diagnostics import emit_warning
from fricative.analysis.model_loading import ModelSource, load_model
from fricative.classical.config import Method, PipelineFeatures, create_config
from fricative.classical.model import PipelineModel
from fricative.corpus.corpus import Corpus, CorpusSource, resolve_corpus
from fricative.corpus.options import LabelSource, PathLike, PhoneMapSource, TierSelector
from fricative.errors import InputError, UsageError
from fricative.evaluation.cross_validation import cross_validate_network, cross_validate_pipeline
from fricative.evaluation.scoring import ScoringResults, score_model
from fricative.evaluation.summary import Evaluation, summarize_results
from fricative.models.base import Model
from fricative.segments import FRICATIVES
from fricative.training.classical.dataset import parse_classes, read_dataset
from fricative.training.classical.pipeline import hash_speaker
from fricative.training.train import load_feature_network, reject_options, train

DEFAULT_FOLD_COUNT = 5


def evaluate(
    source: CorpusSource,
    *,
    method: Method | None = None,
    model: ModelSource | None = None,
    features: PipelineFeatures | None = None,
    by: str | Sequence[str] | None = None,
    folds: int | None = None,
    classes: str | Iterable[str] | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    recipe: PathLike | None = None,
    start_from: ModelSource | None = None,
    steps: int | None = None,
    device: str | None = None,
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
) -> Evaluation:
    """Cross-validate a method by speaker, or score a trained model.

    Parameters
    ----------
    source : path, list of paths, (samples, sample_rate) or Corpus
        Labelled recordings. Those whose labels are a model's output are skipped.
    method : str, optional
        The method to cross-validate; see `train`. Give either `method` or `model`.
    model : str, path or model, optional
        The model to score: "default", "live", a model file or a loaded model.
    by : str or sequence of str, optional
        "speaker", columns of `speakers` or named groups of `speaker_from`, to group the scores by.
        Default: all those columns and groups.
    folds : int, optional
        The number of folds for `method`, 2 or more. Default: 5.
    classes : str or iterable of str, optional
        The phones to train `method` on, or the classes that a network `model` chooses among.
    features, seed, settings, recipe, start_from, steps, device
        Training options for `method`; see `train`.
    labels, tier, word_tier, phoneset, phone_map, channel, speakers, speaker_from, jobs, scheduler
        Reading options; see `Corpus`.

    Returns
    -------
    Evaluation
        `accuracy` and `balanced` are fractions. `confusion` has the shape
        (n_classes, n_classes + 1), with labels in rows and tokens without a prediction in the last
        column. `scores` and `predictions` are tables.

    Examples
    --------
    >>> result = fricative.evaluate("examples/soup.wav", model="default")
    >>> result.confusion.shape, len(result.predictions)
    ((4, 5), 8)
    """
    corpus = resolve_corpus(source, locals())
    if (method is None) == (model is None):
        raise UsageError("Give either `method`, to cross-validate it, or `model`, to score it.")
    group_columns = _resolve_group_columns(by, corpus)
    network_options: dict[str, Any] = {"recipe": recipe, "steps": steps, "device": device}
    if method != "network":
        reject_options("`method=network`", **network_options)
    n_folds = DEFAULT_FOLD_COUNT if folds is None else folds
    if n_folds < 2:
        raise UsageError(f"`folds` is {n_folds}, but must be 2 or more.")
    if method is None:
        reject_options(
            "`method`", folds=folds, features=features, settings=settings, start_from=start_from
        )
        results = _evaluate_model(corpus, load_model(model or "", classes=classes))
        return summarize_results(results, corpus, group_columns)
    class_names = parse_classes(FRICATIVES if classes is None else classes)
    if method == "network":
        train_model = partial(
            train,
            method=method,
            classes=class_names,
            seed=seed,
            features=features,
            settings=settings,
            start_from=start_from,
            **network_options,
        )
        results = cross_validate_network(corpus, train_model, n_folds, seed=seed)
    else:
        config = create_config(method, settings, features=features, seed=seed)
        dataset = read_dataset(corpus, class_names, load_feature_network(config, start_from))
        results = cross_validate_pipeline(dataset, method, config, n_folds)
    return summarize_results(results, corpus, group_columns)


def _resolve_group_columns(by: str | Sequence[str] | None, corpus: Corpus) -> Sequence[str]:
    available = ("speaker", *corpus.path_columns, *corpus.speakers.columns)
    if by is None:
        return available[1:]
    items = [by] if isinstance(by, str) else by
    columns = [n for item in items for n in ([item] if item in available else item.split(","))]
    if unknown := [column for column in columns if column not in available]:
        raise UsageError(
            f"`by` is {unknown[0]!r}, which is not a column of `speakers`. "
            f"Choose from: {', '.join(available)}."
        )
    return columns


def _evaluate_model(corpus: Corpus, model: Model) -> ScoringResults:
    results = score_model(corpus, model)
    if not results.tokens:
        raise InputError(f"no labelled token of {', '.join(model.classes)} was found.", corpus.name)
    if isinstance(model, PipelineModel):
        _warn_about_training_speakers(corpus, model, results)
    return results


def _warn_about_training_speakers(
    corpus: Corpus, model: PipelineModel, results: ScoringResults
) -> None:
    training_hashes = set(model.training.get("speaker_digests", ()))
    speakers = {result.token.segment.speaker for result in results.tokens}
    if overlap := sorted(name for name in speakers if hash_speaker(name) in training_hashes):
        message = (
            f"{len(overlap)} of {len(speakers)} speakers, such as {overlap[0]}, have the name of a "
            "training speaker of the model. If they are the same people, the scores are too high."
        )
        emit_warning(corpus.name, message, topic="speakers seen in training")
