"""The options that `train` and `evaluate` have in common."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from fricative.classical.config import PipelineFeatures
from fricative.cli.parsing import Option, OptionGroup
from fricative.errors import UsageError


def _build_training_options(
    classes: Annotated[
        str | None,
        Option("The phones to classify. Default: s,sh,f,th.", metavar="A,B", is_list=True),
    ] = None,
    features: Annotated[
        PipelineFeatures | None,
        Option("The input of a paper's method: its own features, or a network's embedding."),
    ] = None,
    balance: Annotated[
        float | None,
        Option("0 keeps the classes' natural proportions, and 1 makes them equal.", metavar="B"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "Override a setting of a paper's method, as in k=7; may be repeated.",
            "--setting",
            metavar="NAME=X",
        ),
    ] = None,
    seed: Annotated[int, Option("The seed of every random choice.", metavar="N")] = 0,
    recipe: Annotated[Path | None, Option("A network's training recipe.")] = None,
    start_from: Annotated[
        str | None,
        Option("A network to fine-tune, or to take the features from.", "--from", metavar="M"),
    ] = None,
    steps: Annotated[int | None, Option("A network's training steps.", metavar="N")] = None,
    device: Annotated[
        Literal["cpu", "cuda"] | None,
        Option("Where to train a network. Default: a GPU if there is one."),
    ] = None,
) -> dict[str, Any]:
    overrides = dict(map(_parse_setting, settings or ()))
    if balance is not None:
        overrides["balance"] = balance
    options = {
        "classes": classes,
        "features": features,
        "settings": overrides,
        "seed": seed,
        "recipe": recipe,
        "start_from": start_from,
        "steps": steps,
        "device": device,
    }
    return {name: value for name, value in options.items() if value is not None}


def _parse_setting(text: str) -> tuple[str, Any]:
    name, separator, value = (part.strip() for part in text.partition("="))
    if not separator:
        raise UsageError(f"--setting {text} must be NAME=VALUE, such as k=7.")
    name = name.replace("-", "_")
    for number_type in (int, float):
        with suppress(ValueError):
            return name, number_type(value)
    return name, value


TrainingOptions = Annotated[dict[str, Any], OptionGroup(_build_training_options, "fitting")]
