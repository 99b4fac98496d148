"""RE2 in fixed shapes, as one function of its weights that `torch.compile` takes whole.

It reads the parameters of `re2.Network` by name, and tests hold it to `re2_padded`. Attention is
one masked product for each row of slots. Channels are widened with zeros to multiples of 8, for a
GPU's matrix units. Shapes: B pairs, N = 2B sentences, R rows, W slots a row, T = RW, H hidden.
"""

import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.compiler.config
from torch import Tensor
from torch.nn.functional import gelu, linear, pad

from lnrc.models.ops.hashed_dropout import HashedDropout
from lnrc.utils.cache import cache_folder

_CHANNEL_MULTIPLE = 8
_MASKED = -1e30
_CACHE_VARIABLE = "TORCHINDUCTOR_CACHE_DIR"
# A search of `hidden` or `batch_size` has many shapes, and PyTorch's own limit is 8.
_MOST_SHAPES = 256


class Sizes(NamedTuple):
    """The numbers that a compilation is specific to, besides the shapes of its tensors."""

    blocks: int
    convolutions: int
    hidden: int
    width: int
    longest: int


class Slots(NamedTuple):
    """A batch's word vectors, and the fields of `RowPairs` that say whose they are."""

    words_TC: Tensor
    """Looked up beforehand, so that no compilation depends on the vocabulary."""
    sentence_T: Tensor
    start_N: Tensor
    length_N: Tensor


def logits(
    weights: dict[str, Tensor], slots: Slots, sizes: Sizes, rate: Tensor, seed: Tensor | None
) -> Tensor:
    """Return logits of shape (B, 2). Dropout needs a seed, and autocast must be off."""
    return _Pass(weights, slots, sizes, HashedDropout(rate, seed)).logits()


@cache
def compiled_logits() -> Callable[..., Tensor]:
    """Return `logits` compiled, once for all the runs of this process."""
    # By now PyTorch has set this to its default, a temporary folder that a reboot empties.
    if Path(os.environ.get(_CACHE_VARIABLE, "torchinductor_")).name.startswith("torchinductor_"):
        os.environ[_CACHE_VARIABLE] = str(cache_folder() / "compiled")
    # `torch.compile` takes the limit as an argument only from PyTorch 2.13.
    config: Any = torch.compiler.config
    with_limit = config.patch(recompile_limit=_MOST_SHAPES)
    compiled: Callable[..., Tensor] = with_limit(
        torch.compile(logits, fullgraph=True, dynamic=False)
    )
    return compiled


class _Pass:
    """One forward pass. Where a tensor joins several parts, `parts` lists their true widths."""

    def __init__(
        self, weights: dict[str, Tensor], slots: Slots, sizes: Sizes, drop: HashedDropout
    ) -> None:
        self.weights, self.slots, self.sizes, self.drop = weights, slots, sizes, drop

    def logits(self) -> Tensor:
        hidden, size = self.sizes.hidden, self.slots.words_TC.shape[1]
        words_TC = self.drop(_widened(self.slots.words_TC))
        output_TH = residual_TH = self._block("blocks.0", words_TC, [size])
        for index in range(1, self.sizes.blocks):
            if index > 1:
                residual_TH = (residual_TH + output_TH) / math.sqrt(2)
            inputs = torch.cat([residual_TH, words_TC], 1)
            output_TH = self._block(f"blocks.{index}", inputs, [hidden, size])
        left_BH, right_BH = self._pool(output_TH).unflatten(0, (-1, 2)).unbind(1)
        features = torch.cat([left_BH, right_BH, (left_BH - right_BH).abs(), left_BH * right_BH], 1)
        head_BH = gelu(self._map("head", self.drop(features), [hidden] * 4))
        return self._map("logits", self.drop(head_BH), [hidden])[:, :2]

    def _block(self, name: str, inputs: Tensor, parts: list[int]) -> Tensor:
        encoded, hidden = inputs, self.sizes.hidden
        for index in range(self.sizes.convolutions):
            layer, read = f"{name}.encoder.{index}.window", [hidden] if index else parts
            encoded = self.drop(gelu(self._convolve(layer, encoded, read)))
        own, parts = torch.cat([inputs, encoded], 1), [*parts, hidden]
        keys_TH = gelu(self._map(f"{name}.key", self.drop(own), parts))
        aligned = self._align(keys_TH, self.weights[f"{name}.temperature"], own)
        others = {"plain": aligned, "difference": own - aligned, "product": own * aligned}
        compared = [
            self._map(f"{name}.{layer}", torch.cat([own, other], 1), parts * 2)
            for layer, other in others.items()
        ]
        fused = self.drop(gelu(torch.cat(compared, 1)))
        return gelu(self._map(f"{name}.fuse", fused, [hidden] * 3))

    def _convolve(self, name: str, inputs: Tensor, parts: list[int]) -> Tensor:
        """Multiply each slot by all three taps, and pass two on to neighbours in its sentence."""
        weight, bias = self._layer(name, parts * 3)
        to_next, to_self, to_previous = linear(inputs, torch.cat(weight.chunk(3, 1))).chunk(3, 1)
        sentence_T1 = self.slots.sentence_T[:, None]
        joined_T1 = sentence_T1[1:] == sentence_T1[:-1]
        from_previous = pad(to_next[:-1] * joined_T1, (0, 0, 1, 0))
        from_next = pad(to_previous[1:] * joined_T1, (0, 0, 0, 1))
        total: Tensor = from_previous + to_self + from_next + bias
        return total

    def _align(self, keys_TH: Tensor, temperature: Tensor, values: Tensor) -> Tensor:
        """Let each slot attend to the other sentence of its pair, which is in the same row."""
        rows = -1, self.sizes.width
        keys_RWH, sentence_RW = keys_TH.unflatten(0, rows), self.slots.sentence_T.view(rows)
        opposite_RWW = (sentence_RW[:, :, None] ^ 1) == sentence_RW[:, None, :]
        scores_RWW = (keys_RWH @ keys_RWH.mT).to(temperature.dtype) * temperature
        attention_RWW = scores_RWW.masked_fill(~opposite_RWW, _MASKED).softmax(2).to(values.dtype)
        return torch.matmul(attention_RWW, values.unflatten(0, rows)).flatten(0, 1)

    def _pool(self, values_TH: Tensor) -> Tensor:
        """Take each sentence's maxima. Gathering the winners alone keeps the gradient sparse."""
        places_L = torch.arange(self.sizes.longest, device=values_TH.device)
        last_N1 = (self.slots.length_N[:, None] - 1).clamp(min=0)
        slots_NL = self.slots.start_N[:, None] + torch.minimum(places_L, last_N1)
        return values_TH.gather(0, slots_NL.gather(1, values_TH.detach()[slots_NL].argmax(1)))

    def _map(self, name: str, inputs: Tensor, parts: list[int]) -> Tensor:
        return linear(inputs, *self._layer(name, parts))

    def _layer(self, name: str, parts: list[int]) -> tuple[Tensor, Tensor]:
        """Normalise a layer's weight, and widen its outputs and each part of its inputs."""
        direction, dtype = self.weights[f"{name}.direction"], self.slots.words_TC.dtype
        weight = direction * (self.weights[f"{name}.gain"] / direction.norm(dim=1, keepdim=True))
        weight = torch.cat([_widened(part) for part in weight.to(dtype).split(parts, 1)], 1)
        bias = _widened(self.weights[f"{name}.bias"].to(dtype))
        return pad(weight, (0, 0, 0, len(bias) - len(weight))), bias


def _widened(values: Tensor) -> Tensor:
    return pad(values, (0, -values.shape[-1] % _CHANNEL_MULTIPLE))
