"""The configuration of one training run, and its TOML file."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from fricative._utils.schema import decode_fields
from fricative._utils.text import read_text
from fricative.errors import InputError
from fricative.models.network.segmenter import SegmenterConfig
from fricative.training.network.architecture import NetworkConfig

# The keys of a recipe file, and the fields that they set.
RECIPE_KEYS = {
    "steps": "step_count",
    "batch_size": "batch_size",
    "learning_rate": "learning_rate",
    "weight_decay": "weight_decay",
    "dropout": "dropout",
    "word_list_fraction": "word_list_fraction",
    "sustained_fraction": "sustained_fraction",
    "splice_fraction": "splice_fraction",
    "telephone_fraction": "telephone_fraction",
    "snap_edges": "refine_boundaries",
    "background": "background_directory",
    "background_credit": "background_credit",
    "shape": "network",
    "teacher": "teacher",
    "spotting": "segmenter",
    "sources": "sources",
}
SOURCE_KEYS = {"weight": "weight", "unreliable": "unreliable_phones", "credit": "credit"}


@dataclass(frozen=True)
class SourceConfig:
    """Settings for the recordings below any directory of one name."""

    weight: float = 1.0
    unreliable_phones: Sequence[str] = ()
    """Phones that these speakers often substitute, whose labels the loss ignores."""
    credit: str = ""


@dataclass(frozen=True)
class Recipe:
    step_count: int = 3000
    batch_size: int = 24
    learning_rate: float = 0.004
    weight_decay: float = 0.05
    dropout: float = 0.1
    word_list_fraction: float = 0.15
    """Of the crops: words cut out of utterances and separated by pauses."""
    sustained_fraction: float = 0.04
    """Of the crops: one fricative, resynthesised at a length of up to several seconds."""
    splice_fraction: float = 0.16
    """Of the tokens: replaced by another fricative of the same speaker."""
    telephone_fraction: float = 0.11
    """Of the crops: limited to a band that ends between 3.4 and 4 kHz."""
    refine_boundaries: bool = False
    """Move fricative boundaries to the spectral change; for labels from a coarse aligner."""
    background_directory: str = ""
    """Subdirectories of non-speech recordings, used as noise and as negative examples."""
    background_credit: str = ""
    network: NetworkConfig = field(default_factory=NetworkConfig)
    teacher: NetworkConfig | None = None
    """A larger network that is trained on the same batches, distilled, and then discarded."""
    segmenter: SegmenterConfig = field(default_factory=SegmenterConfig)
    sources: dict[str, SourceConfig] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if min(self.step_count, self.batch_size) < 1 or self.learning_rate <= 0:
            raise ValueError("steps, batch_size and learning_rate must be above 0")
        fractions = self.word_list_fraction, self.sustained_fraction, self.splice_fraction
        if not all(0 <= value < 1 for value in (self.dropout, self.telephone_fraction, *fractions)):
            raise ValueError("dropout and each fraction must be at least 0 and below 1")
        largest, network = self.largest_network, self.network
        if largest.delay < network.delay or largest.frames_per_step < network.frames_per_step:
            raise ValueError(
                "[teacher] needs the look-ahead of [shape], and context if that has it"
            )

    @property
    def largest_network(self) -> NetworkConfig:
        """Its delay decides how many frames of a crop have targets."""
        return self.teacher or self.network

    def find_source_name(self, path: Path | None) -> str:
        """Return the innermost directory of `path` that is one of `sources`, or ""."""
        directories = path.parts[:-1] if path else ()
        return next((name for name in reversed(directories) if name in self.sources), "")

    def get_source(self, name: str) -> SourceConfig:
        return self.sources.get(name, SourceConfig())

    def merge_file(self, path: Path) -> Self:
        """Return this recipe with the values that the file at `path` sets."""
        try:
            stored = tomllib.loads(read_text(path))
            if base_name := stored.pop("base", None):
                stored = tomllib.loads(read_text(path.parent / base_name)) | stored
            return self._merge_values(stored)
        except InputError:
            raise
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"not a valid recipe: {error}.", path) from None

    def _merge_values(self, stored: dict[str, Any]) -> Self:
        tables = {
            "shape": NetworkConfig.from_dict(self.network.to_dict() | stored.get("shape", {})),
            "teacher": NetworkConfig.from_dict(stored["teacher"]) if "teacher" in stored else None,
            "spotting": SegmenterConfig.from_dict(
                self.segmenter.to_dict() | stored.get("spotting", {})
            ),
            "sources": {
                name: SourceConfig(**decode_fields(source, SOURCE_KEYS))
                for name, source in stored.get("sources", {}).items()
            },
        }
        return replace(self, **decode_fields(stored | tables, RECIPE_KEYS))
