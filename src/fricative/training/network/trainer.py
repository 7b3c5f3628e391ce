"""The training loop and its checkpoints."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from fricative._utils.atomic import write_atomically
from fricative._utils.progress import track_progress
from fricative.errors import InputError, UsageError
from fricative.training.network.architecture import PhoneNetwork
from fricative.training.network.augmentation import Augmenter, extract_windows
from fricative.training.network.batches import Batch, BatchDataset
from fricative.training.network.history import History
from fricative.training.network.losses import Objective, compute_distillation_loss
from fricative.training.network.optimizer import NetworkOptimizer
from fricative.training.network.recipe import Recipe
from fricative.training.network.targets import TargetInventory

WARM_UP_STEP_COUNT = 100
CONSTANT_RATE_FRACTION = 0.3  # of the steps; then the learning rate falls linearly to zero
# A teacher has several times the weights, so it needs smaller steps and more regularisation.
TEACHER_LEARNING_RATE_SCALE, TEACHER_WEIGHT_DECAY, TEACHER_DROPOUT = 0.625, 0.1, 0.15
CHECKPOINT_INTERVAL_SECONDS = 60
MAX_WORKER_COUNT = 14


def select_device(name: str | None) -> torch.device:
    """Return the named device, or by default a CUDA GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(1, device=name).device
    except (AssertionError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"`device` is {name!r}, which PyTorch cannot use: {cause}") from None


class Trainer:
    def __init__(
        self,
        network: PhoneNetwork,
        inventory: TargetInventory,
        recipe: Recipe,
        device: torch.device,
    ) -> None:
        self.network, self.step = network.to(device), 0
        self.objective = Objective(inventory, device)
        self._augmenter = Augmenter(device, recipe.telephone_fraction)
        self._recipe, self._device = recipe, device
        # On a CPU, bfloat16 is three times as fast with AVX-512 support and far slower without.
        self._uses_bfloat16 = device.type == "cuda" or (
            device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        )
        dtype = torch.bfloat16 if self._uses_bfloat16 else torch.float32
        self._student = NetworkOptimizer(network, recipe.learning_rate, recipe.weight_decay, dtype)
        self._teacher, self._stateful = None, self._student.stateful_parts
        if recipe.teacher:
            teacher = PhoneNetwork(recipe.teacher, len(inventory.phones), TEACHER_DROPOUT).to(
                device
            )
            learning_rate = TEACHER_LEARNING_RATE_SCALE * recipe.learning_rate
            self._teacher = NetworkOptimizer(teacher, learning_rate, TEACHER_WEIGHT_DECAY, dtype)
            self._stateful += self._teacher.stateful_parts

    def fit(
        self, dataset: BatchDataset, *, seed: int, checkpoint: Path | None, run_id: str
    ) -> None:
        """Train, resuming from `checkpoint` if a run with the same `run_id` wrote it."""
        if checkpoint is not None and checkpoint.exists():
            self._load_checkpoint(checkpoint, run_id)
        last_save_time = time.monotonic()
        steps = range(self.step, self._recipe.step_count)
        self.network.train()
        for batch in track_progress(self.iter_batches(dataset, steps), "Training", len(steps)):
            torch.manual_seed(hash((seed, self.step)))
            self._update_weights(batch)
            if checkpoint and time.monotonic() - last_save_time > CHECKPOINT_INTERVAL_SECONDS:
                self._save_checkpoint(checkpoint, run_id)
                last_save_time = time.monotonic()
        self.network.eval()

    def iter_batches(self, dataset: BatchDataset, steps: range) -> Iterator[Batch]:
        """Yield batches on the device. Worker processes prepare those for a GPU."""
        worker_count = min((os.process_cpu_count() or 1) - 1, MAX_WORKER_COUNT)
        loader = torch.utils.data.DataLoader(
            dataset,
            batch_size=None,
            sampler=steps,
            num_workers=0 if self._device.type == "cpu" else worker_count,
            pin_memory=self._device.type == "cuda",
        )
        for batch in loader:
            yield pytree.tree_map(lambda tensor: tensor.to(self._device, non_blocking=True), batch)

    def compute_logits(self, batch: Batch) -> list[Tensor]:
        """Return (frames, excerpts, phones) for each of `batch.excerpt_batches`."""
        return self._classify_features(self.network, self._compute_features(batch))

    def _compute_features(self, batch: Batch) -> list[Tensor]:
        samples, delay = self._augmenter.augment_batch(batch), self._recipe.largest_network.delay
        return [
            self.network.front_end(
                extract_windows(samples, excerpts, len(phone_indices) + delay), History()
            )
            for excerpts, phone_indices, _ in batch.excerpt_batches
        ]

    def _classify_features(self, network: PhoneNetwork, features: list[Tensor]) -> list[Tensor]:
        results = []
        for frames in features:
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._uses_bfloat16):
                inputs = frames.bfloat16() if self._uses_bfloat16 else frames
                logits, _ = network.classify_features(inputs, History())
            output_count = len(frames) - self._recipe.largest_network.delay
            results.append(logits[network.shape.delay :][:output_count].float())
        return results

    def _update_weights(self, batch: Batch) -> None:
        self.step += 1
        step_count = self._recipe.step_count
        warm_up = self.step / min(WARM_UP_STEP_COUNT, step_count / 10)
        decay = (step_count + 1 - self.step) / (step_count * (1 - CONSTANT_RATE_FRACTION))
        learning_rate_scale = min(warm_up, 1, decay)

        features = self._compute_features(batch)
        logits = self._classify_features(self.network, features)
        loss = self.objective.compute_loss(logits, batch.excerpt_batches)
        if self._teacher:
            teacher_logits = self._classify_features(self._teacher.network, features)
            teacher_loss = self.objective.compute_loss(teacher_logits, batch.excerpt_batches)
            self._teacher.update_weights(teacher_loss, learning_rate_scale)
            loss = loss + compute_distillation_loss(logits, teacher_logits)
        self._student.update_weights(loss, learning_rate_scale)

    def _save_checkpoint(self, checkpoint: Path, run_id: str) -> None:
        states = [part.state_dict() for part in self._stateful]
        with write_atomically(checkpoint) as temporary_path, temporary_path.open("wb") as file:
            torch.save({"run": run_id, "step": self.step, "parts": states}, file)

    def _load_checkpoint(self, checkpoint: Path, run_id: str) -> None:
        try:
            saved = torch.load(checkpoint, self._device, weights_only=True)
            saved_run_id = saved["run"]
        except Exception as error:  # PyTorch raises many unrelated types
            raise InputError("not a checkpoint. Move it to start again.", checkpoint) from error
        if saved_run_id != run_id:
            raise InputError(
                "written by a run with other recordings, classes, initial weights or settings. "
                "Repeat that run to finish it, or delete the file to start again.",
                checkpoint,
            )
        self.step = saved["step"]
        for part, state in zip(self._stateful, saved["parts"], strict=True):
            part.load_state_dict(state)
