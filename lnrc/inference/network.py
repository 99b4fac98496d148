"""Running a saved model's network. Only a model that has one imports this, and so PyTorch."""

from threading import Lock

import numpy as np
import torch
from torch import Tensor, nn

from lnrc.corpus.corpus import Texts
from lnrc.models import Model
from lnrc.models.evaluator import Evaluator
from lnrc.utils.arrays import Floats, Indices


class SavedNetwork:
    """Builds a network from its weights on first use. Several threads may share one."""

    def __init__(self, model: Model, weights: dict[str, Tensor], device: str) -> None:
        self._model, self._weights, self._device = model, weights, torch.device(device)
        self._lock = Lock()
        self._built: nn.Module | None = None

    def log_odds(self, texts: Texts, pairs: Indices) -> Floats:
        """Average over (A, B) and (B, A), since a network need not be symmetric."""
        self._model.warn_of_cuts(texts, pairs)
        both = Evaluator(texts, np.concatenate([pairs, pairs[:, ::-1]]), self._model, self._device)
        with self._lock:
            found = both.network_log_odds(self._with(torch.from_numpy(texts.vectors)))
        return np.asarray(found.reshape(2, -1).mean(axis=0))

    def _with(self, vectors: Tensor) -> nn.Module:
        # A built-in network reads the buffer `vectors`. A plug-in may keep them in any way.
        if self._built is None or self._model.code:
            with torch.random.fork_rng(devices=[]):
                self._built = self._model.build(vectors)
            # An exported transformer is built with its weights, and has none beside them.
            self._built.load_state_dict(self._weights, strict=bool(self._weights))
            self._built.to(self._device).eval()
        else:
            self._built.register_buffer("vectors", vectors.to(self._device), persistent=False)
        return self._built
