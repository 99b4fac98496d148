"""Scoring a network on dev or test pairs."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lnrc.data.batches import pack
from lnrc.data.corpus import Split
from lnrc.data.sentences import Sentences
from lnrc.store.records import Scores

_BATCH_SIZE = 100


class Scorer:
    """Holds a split's batches, built once and sorted by length."""

    def __init__(self, sentences: Sentences, split: Split, device: torch.device) -> None:
        self.labels = split.labels
        order = np.argsort(sentences.lengths(split.pairs).max(axis=1), kind="stable")
        self._position = np.argsort(order)
        self._batches = [
            pack(sentences, split.pairs[order[start : start + _BATCH_SIZE]], device)
            for start in range(0, len(order), _BATCH_SIZE)
        ]

    @torch.no_grad()
    def log_odds(self, network: nn.Module) -> NDArray[np.float32]:
        """Return the log-odds of a positive for each pair, in the split's order."""
        network.eval()
        logits = torch.cat([network(batch) for batch in self._batches])
        return (logits[:, 1] - logits[:, 0]).cpu().numpy()[self._position]

    def scores(self, log_odds: NDArray[np.float32]) -> Scores | None:
        """Score predictions, unless one of them is not finite."""
        if not np.isfinite(log_odds).all():
            return None
        predicted, actual = log_odds > 0, self.labels == 1
        return Scores(
            accuracy=float((predicted == actual).mean()),
            f1=float(2 * (predicted & actual).sum() / max(1, predicted.sum() + actual.sum())),
            predicted_positives=float(predicted.mean()),
        )
