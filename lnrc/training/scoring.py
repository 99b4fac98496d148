"""Scoring a network on dev or test pairs."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lnrc.arrays import Indices, Labels
from lnrc.data.corpus import Texts
from lnrc.store.records import Scores
from lnrc.training.hardware import computing_in
from lnrc.training.training import Conditions

# On a CPU, larger batches fall out of the cache.
_BATCH_TOKENS = {"cpu": 2500, "cuda": 20_000}


class Scorer:
    """Holds the batches of some pairs: built once, sorted by length, with like token counts."""

    def __init__(
        self, texts: Texts, pairs: Indices, conditions: Conditions, device: torch.device
    ) -> None:
        self._precision, self._device = conditions.protocol.precision, device
        lengths_N2 = texts.sentences.lengths(pairs)
        order = np.argsort(lengths_N2.max(axis=1), kind="stable")
        self._position = np.argsort(order)
        batch_N = lengths_N2[order].sum(axis=1).cumsum() // _BATCH_TOKENS[device.type]
        self._batches = [
            conditions.model.collate(texts, batch, device)
            for batch in np.split(pairs[order], np.flatnonzero(np.diff(batch_N)) + 1)
        ]

    @torch.no_grad()
    def log_odds(self, network: nn.Module) -> NDArray[np.float32]:
        """Return the log-odds of a positive for each pair, in the order given."""
        network.eval()
        with computing_in(self._precision, self._device):
            logits = torch.cat([network(batch) for batch in self._batches]).float()
        return (logits[:, 1] - logits[:, 0]).cpu().numpy()[self._position]


def score(log_odds: NDArray[Any], labels: Labels) -> Scores | None:
    """Score predictions, unless one of them is not finite."""
    if not np.isfinite(log_odds).all():
        return None
    predicted, actual = log_odds > 0, labels == 1
    return Scores(
        accuracy=float((predicted == actual).mean()),
        f1=float(2 * (predicted & actual).sum() / max(1, predicted.sum() + actual.sum())),
        predicted_positives=float(predicted.mean()),
    )
