"""The network's last layer, applied in NumPy to obtain probabilities for single phones."""

from typing import NamedTuple

import numpy as np

from fricative._utils.arrays import FloatArray


class PhoneLayer(NamedTuple):
    phones: tuple[str, ...]
    weights: FloatArray
    """(embedding size, phones)"""
    biases: FloatArray

    def compute_log_probabilities(self, embedding: FloatArray) -> FloatArray:
        logits = self.weights.T @ embedding.T  # NumPy reduces a short last axis slowly
        logits += self.biases[:, None]
        logits -= logits.max(axis=0)
        logits -= np.log(np.exp(logits).sum(axis=0))
        return logits.T

    def compute_fractions(self, embedding: FloatArray, phones: list[str]) -> FloatArray:
        """Return (frames, phones): each phone's probability, given that it is one of `phones`."""
        columns = [self.phones.index(phone) for phone in phones]
        # Unlike a BLAS product, einsum rounds a row identically whatever the number of rows.
        weights = np.ascontiguousarray(self.weights[:, columns].T)
        logits = np.einsum("fe,pe->fp", embedding, weights) + self.biases[columns]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
