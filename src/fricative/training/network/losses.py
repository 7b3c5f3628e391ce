"""The training objective: phones and outputs for frames, and classes for tokens."""

import torch
from torch import Tensor, nn

from fricative.training.network.batches import ExcerptBatch
from fricative.training.network.targets import IGNORE_INDEX, TargetInventory

# Relative to the frames' output loss: their phone loss, and the two token losses.
PHONE_WEIGHT, CLASS_WEIGHT, SELECTABLE_CLASS_WEIGHT = 0.7, 0.25, 0.15
# Bounds the loss of a token whose label is not what was said.
LABEL_NOISE = 0.02
DISTILLATION_WEIGHT, DISTILLATION_TEMPERATURE = 2.8, 2.0
EPSILON = 1e-6


class Objective:
    def __init__(self, inventory: TargetInventory, device: torch.device) -> None:
        self._class_count = len(inventory.classes)
        self._output_indices = torch.tensor(inventory.output_indices, device=device)
        self._selectable_indices = torch.tensor(inventory.selectable_indices, device=device)
        self.grouping = nn.functional.one_hot(self._output_indices).float()
        """(phones, outputs), with a one where a phone counts towards an output."""
        self._selectable_grouping = nn.functional.one_hot(self._selectable_indices + 1)[
            :, 1:
        ].float()
        self._weights = torch.tensor([1, CLASS_WEIGHT, SELECTABLE_CLASS_WEIGHT], device=device)

    def compute_loss(self, logits: list[Tensor], batches: list[ExcerptBatch]) -> Tensor:
        parts = [self._sum_losses(*pair) for pair in zip(logits, batches, strict=True)]
        sums, counts = torch.stack(parts).sum(0)
        return (self._weights * sums / counts.clamp(min=1)).sum()

    def compute_class_logits(self, probabilities: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tokens' logits over the model's classes, and their output indices."""
        classes = probabilities @ self.grouping[:, : self._class_count]
        return _pool_tokens(classes, tokens), self._output_indices[tokens[:, 1]]

    def _sum_losses(self, logits: Tensor, batch: ExcerptBatch) -> Tensor:
        """Return (2, 3): the sum and the count of the frame, class and selectable-class losses."""
        probabilities = logits.softmax(-1)
        is_known, phones = (
            batch.phone_indices != IGNORE_INDEX,
            batch.phone_indices.clamp(min=0).long(),
        )
        of_phone = probabilities.gather(-1, phones)
        of_output = (probabilities @ self.grouping).gather(-1, self._output_indices[phones])
        frame_losses = -((of_output + EPSILON).log() + PHONE_WEIGHT * (of_phone + EPSILON).log())

        class_logits, outputs = self.compute_class_logits(probabilities, batch.tokens)
        is_class = outputs < self._class_count
        class_losses = _compute_robust_loss(class_logits, outputs * is_class)
        selectable_losses = _compute_robust_loss(
            _pool_tokens(probabilities @ self._selectable_grouping, batch.tokens),
            self._selectable_indices[batch.tokens[:, 1]],
        )
        masks = is_known, is_class, torch.ones_like(is_class)
        losses = frame_losses, class_losses, selectable_losses
        sums = [(loss * mask).sum() for loss, mask in zip(losses, masks, strict=True)]
        return torch.stack([*sums, *(mask.sum() for mask in masks)]).view(2, 3)


def compute_distillation_loss(logits: list[Tensor], teacher_logits: list[Tensor]) -> Tensor:
    """Return the frames' cross-entropy against a teacher's softened phone probabilities."""
    student, teacher = (
        torch.cat([each.flatten(0, 1) for each in parts]) / DISTILLATION_TEMPERATURE
        for parts in (logits, teacher_logits)
    )
    return DISTILLATION_WEIGHT * nn.functional.cross_entropy(student, teacher.detach().softmax(-1))


def _pool_tokens(probabilities: Tensor, tokens: Tensor) -> Tensor:
    """Return each token's mean log-probabilities, as inference computes them."""
    sums = nn.functional.pad((probabilities + 1e-20).log(), (0, 0, 0, 0, 1, 0)).cumsum(0)
    excerpt, _, start, stop = tokens.T
    return (sums[stop, excerpt] - sums[start, excerpt]) / (stop - start).clamp(min=1)[:, None]


def _compute_robust_loss(logits: Tensor, targets: Tensor) -> Tensor:
    of_target = logits.softmax(-1).gather(-1, targets[:, None])[:, 0]
    return -(of_target + LABEL_NOISE / logits.shape[1]).log()
