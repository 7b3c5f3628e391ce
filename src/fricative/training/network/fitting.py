"""Trains a network on stores, and packages it as a model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from fricative._utils.frame_grid import FRAME_GRID
from fricative.errors import InputError
from fricative.models.file import ModelFile
from fricative.models.network.model import (
    NETWORK_METHOD,
    PHONE_BIASES_KEY,
    PHONE_WEIGHTS_KEY,
    Network,
)
from fricative.training.network.architecture import PhoneNetwork
from fricative.training.network.batches import BatchDataset
from fricative.training.network.calibration import fit_calibration, split_tracks
from fricative.training.network.crops import CropBuilder
from fricative.training.network.export import to_onnx, to_torch
from fricative.training.network.recipe import Recipe
from fricative.training.network.sampler import StoreSampler
from fricative.training.network.store import SpeechStore
from fricative.training.network.targets import TargetInventory
from fricative.training.network.trainer import Trainer

NEW_PHONE_BIAS = -4.0


def fit_network(
    speech: SpeechStore,
    background: SpeechStore | None,
    recipe: Recipe,
    *,
    classes: Sequence[str],
    parent: Network | None,
    device: torch.device,
    checkpoint: Path | None,
    seed: int,
) -> Network:
    """Train from random weights, or from those of `parent`."""
    training_tracks, held_out_tracks = split_tracks(speech)
    label_counts = speech.count_labels(training_tracks)
    if missing := [name for name in classes if not label_counts.get(name)]:
        raise InputError(f"No token of {', '.join(missing)} to train on. Check `classes`.")
    inventory = TargetInventory.from_counts(classes, label_counts, parent.phones if parent else ())

    torch.manual_seed(seed)
    network = PhoneNetwork(recipe.network, len(inventory.phones), recipe.dropout)
    if parent:
        _copy_parent_weights(network, inventory.phones, parent)
    trainer = Trainer(network, inventory, recipe, device)
    training = create_dataset(speech, training_tracks, background, inventory, recipe, seed)
    run_id = hashlib.sha256(repr((recipe, inventory, label_counts, seed)).encode())
    run_id.update(speech.boundaries.data)
    run_id.update((parent and parent.to_file().graph) or b"")
    trainer.fit(training, seed=seed, checkpoint=checkpoint, run_id=run_id.hexdigest())

    held_out = None
    if held_out_tracks:
        held_out = create_dataset(speech, held_out_tracks, background, inventory, recipe, seed)
    details = {
        "calibration": fit_calibration(trainer, training, held_out, inventory, label_counts),
        "training": _describe_training(recipe, speech, training_tracks, seed, parent),
    }
    return package_network(network.cpu(), inventory, recipe, details)


def create_dataset(
    speech: SpeechStore,
    track_indices: Sequence[int],
    background: SpeechStore | None,
    inventory: TargetInventory,
    recipe: Recipe,
    seed: int,
) -> BatchDataset:
    noise_sampler = None
    if background:
        noise_sampler = StoreSampler(background, range(len(background.speakers)), inventory, recipe)
    speech_sampler = StoreSampler(speech, track_indices, inventory, recipe)
    builder = CropBuilder(speech_sampler, noise_sampler, inventory, recipe)
    return BatchDataset(builder, inventory, recipe.largest_network, recipe.batch_size, seed)


def package_network(
    network: PhoneNetwork, inventory: TargetInventory, recipe: Recipe, details: dict[str, Any]
) -> Network:
    """`details` holds the manifest's `calibration` and `training`."""
    config = recipe.network
    manifest = {
        "method": NETWORK_METHOD,
        "classes": list(inventory.classes),
        "outputs": list(inventory.outputs),
        "subclasses": inventory.subclasses,
        "phones": list(inventory.phones),
        "shape": config.to_dict(),
        "timing": {
            "delay": config.delay,
            "frames_per_step": config.frames_per_step,
            "memory": config.receptive_field,
        },
        "spotting": recipe.segmenter.to_dict(),
    }
    arrays = {
        PHONE_WEIGHTS_KEY: network.head.detach().numpy(),
        PHONE_BIASES_KEY: network.bias.detach().numpy(),
    }
    grouping = torch.eye(len(inventory.outputs))[inventory.output_indices]
    return Network(ModelFile(manifest | details, arrays, to_onnx(network, grouping)))


def _copy_parent_weights(network: PhoneNetwork, phones: Sequence[str], parent: Network) -> None:
    weights = to_torch(parent).state_dict()
    head, bias = network.head.detach().clone(), torch.full_like(network.bias, NEW_PHONE_BIAS)
    columns = [phones.index(name) for name in parent.phones]
    head[:, columns], bias[columns] = weights["head"], weights["bias"]
    network.load_state_dict(weights | {"head": head, "bias": bias})


def _describe_training(
    recipe: Recipe, speech: SpeechStore, tracks: list[int], seed: int, parent: Network | None
) -> dict[str, Any]:
    credits = [source.credit for source in recipe.sources.values()] + [recipe.background_credit]
    return {
        "speakers": len({(speech.sources[index], speech.speakers[index]) for index in tracks}),
        "seconds": round(int(speech.track_sample_counts[tracks].sum()) / FRAME_GRID.sample_rate),
        "credits": list(dict.fromkeys(filter(None, credits))),
        "steps": recipe.step_count,
        "seed": seed,
        "started_from": parent.to_file().manifest["training"] if parent else None,
    }
