"""Running a network on a fixed set of pairs, such as dev or test."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn

from lnrc.config.training import Precision
from lnrc.corpus.corpus import Texts
from lnrc.models.base import Model
from lnrc.utils.arrays import Floats, Indices

# On a CPU, larger batches fall out of the cache.
_BATCH_TOKENS = {"cpu": 2500, "cuda": 20_000}

Batches = tuple[Indices, list[Any]]
"""The order in which some pairs are scored, and the network's inputs in that order."""


class Evaluator:
    """Holds some pairs as batches: built once, by `lay_out` or else sorted by length."""

    def __init__(
        self,
        texts: Texts,
        pairs: Indices,
        model: Model,
        device: torch.device,
        precision: Precision = "float32",
        lay_out: Callable[[], Batches] | None = None,
    ) -> None:
        self._texts, self._pairs, self._model = texts, pairs, model
        self._device, self._precision, self._lay_out = device, precision, lay_out
        self._results: dict[object, Floats] = {}

    def __len__(self) -> int:
        return len(self._pairs)

    @torch.no_grad()
    def network_log_odds(self, network: nn.Module) -> Floats:
        """Return the log-odds of a match for each pair, in the order given."""
        order, batches = self._batches
        with _without_dropout(network), computing_in(self._precision, self._device):
            logits = torch.cat([network(batch) for batch in batches]).float()
        return (logits[:, 1] - logits[:, 0]).cpu().numpy()[np.argsort(order)]

    def cached(self, compute: Callable[[Texts, Indices], Floats]) -> Floats:
        """Apply a function to the texts and the pairs, or return what it gave before."""
        if compute not in self._results:
            self._results[compute] = compute(self._texts, self._pairs)
        return self._results[compute]

    @cached_property
    def _batches(self) -> Batches:
        if self._lay_out:
            return self._lay_out()
        lengths_N2 = self._texts.sentences.lengths(self._pairs)
        order = np.argsort(lengths_N2.max(axis=1), kind="stable")
        tokens_N = lengths_N2[order].sum(axis=1).cumsum()
        cuts = np.flatnonzero(np.diff(tokens_N // _BATCH_TOKENS[self._device.type])) + 1
        parts = np.split(self._pairs[order], cuts)
        return order, [self._model.collate(self._texts, part, self._device) for part in parts]


def computing_in(precision: Precision, device: torch.device) -> AbstractContextManager[object]:
    """Return the autocast context for a precision. Weights and losses stay in float32."""
    return nullcontext() if precision == "float32" else torch.autocast(device.type, torch.bfloat16)


@contextmanager
def _without_dropout(network: nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in network.modules()]
    network.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
