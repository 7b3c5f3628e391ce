"""Updates one network's weights: Muon for the inner layers, and AdamW for the first and last."""

import torch
from torch import Tensor, nn

from fricative.training.network.architecture import PhoneNetwork
from fricative.training.network.muon import Muon

MAX_GRADIENT_NORM = 2.0


class NetworkOptimizer:
    def __init__(
        self, network: PhoneNetwork, learning_rate: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        self.network, self._learning_rate = network, learning_rate
        outer = [network.stem, network.head, network.bias]
        inner = [p for p in network.parameters() if not any(p is other for other in outer)]
        self._optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(outer, betas=(0.9, 0.98), weight_decay=weight_decay)
        ]
        if inner:
            self._optimizers.append(Muon(inner, weight_decay=weight_decay, dtype=dtype))

    @property
    def stateful_parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.network, *self._optimizers]

    def update_weights(self, loss: Tensor, learning_rate_scale: float) -> None:
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._learning_rate * learning_rate_scale
            optimizer.step()
