"""Optimisers and learning-rate schedules, by the names that a spec gives them.

To add one, list it in `make_optimiser` or `learning_rate`, and allow its name in `TrainConfig`.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, optim

from lnrc.config.training import TrainConfig

REPLAYABLE = "adam", "adamw"
"""The optimisers that keep their step count and take their learning rate as tensors."""

_WARM_UP_SHARE = 0.1


class QHAdam(optim.Optimizer):
    """Quasi-hyperbolic Adam (Ma and Yarats 2019). With ν = (1, 1) it is Adam.

    Each of Adam's two moments is mixed with the present gradient, in the proportion ν to 1 - ν.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        nus: tuple[float, float] = (0.7, 1.0),
        betas: tuple[float, float] = (0.995, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, {"lr": lr, "nus": nus, "betas": betas, "eps": eps})
        self._decay = weight_decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad.add(parameter, alpha=self._decay), group)

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        state["step"] = state.get("step", 0) + 1
        mixed = []
        moments = ("mean", gradient), ("square", gradient.square())
        for (name, now), nu, beta in zip(moments, group["nus"], group["betas"], strict=True):
            if name not in state:
                state[name] = torch.zeros_like(now)
            unbiased = state[name].lerp_(now, 1 - beta) / (1 - beta ** state["step"])
            mixed.append(now.lerp(unbiased, nu))
        parameter.addcdiv_(mixed[0], mixed[1].sqrt_().add_(group["eps"]), value=-group["lr"])


def make_optimiser(
    parameters: list[torch.nn.Parameter], training: TrainConfig, capturable: bool = False
) -> optim.Optimizer:
    """Build the optimiser that `training` names, fused where PyTorch has such a kernel."""
    fused = not any(each.is_meta for each in parameters)
    kinds: dict[str, Callable[..., optim.Optimizer]] = {
        "adam": partial(optim.Adam, fused=fused, capturable=capturable),
        "adamw": partial(optim.AdamW, fused=fused, capturable=capturable),
        "adamax": optim.Adamax,
        "adagrad": optim.Adagrad,
        "nesterov": partial(optim.SGD, momentum=0.9, nesterov=True),
        "qhadam": QHAdam,
    }
    return kinds[training.optimiser](
        [{"params": parameters}], lr=training.learning_rate, weight_decay=training.decay
    )


def learning_rate(training: TrainConfig, elapsed: float, share_done: float) -> float:
    """Return the rate after `elapsed` epochs, which are `share_done` of the whole run."""
    factors = {
        "constant": 1.0,
        "staircase": 0.9 ** (elapsed // 2),
        "linear": min(share_done / _WARM_UP_SHARE, (1 - share_done) / (1 - _WARM_UP_SHARE)),
        "cosine": (1 + math.cos(math.pi * share_done)) / 2,
    }
    return float(training.learning_rate * factors[training.schedule])
