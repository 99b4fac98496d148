"""How alike a pretrained sentence encoder finds the two sentences of each pair."""

import numpy as np
import torch

from lnrc.data.corpus import Corpus
from lnrc.models.pretrained import loading
from lnrc.utils.arrays import Floats
from lnrc.utils.progress_bar import progress_bar

_BATCH_SIZE, _MAX_LENGTH = 64, 128


class Encoder:
    """Takes the mean of a transformer's last states, as sentence-transformers' models expect."""

    def __init__(self, source: str, device: torch.device) -> None:
        with loading(source) as transformers:
            self._tokeniser = transformers.AutoTokenizer.from_pretrained(source)
            self._network = transformers.AutoModel.from_pretrained(source).to(device).eval()
        self._device = device

    def cosines(self, corpus: Corpus) -> Floats:
        """Encode each sentence once, and compare those of the training pairs."""
        order, parts = np.argsort(np.diff(corpus.raw.bounds), kind="stable"), []
        with progress_bar("Encoding", len(order)) as show:
            for start in range(0, len(order), _BATCH_SIZE):
                parts.append(
                    self._encode([corpus.raw[i] for i in order[start : start + _BATCH_SIZE]])
                )
                show(start)
        units = np.concatenate(parts)[np.argsort(order)]
        return np.array([units[first] @ units[second] for first, second in corpus.train.pairs])

    @torch.no_grad()
    def _encode(self, texts: list[str]) -> Floats:
        inputs = self._tokeniser(
            texts, padding=True, truncation=True, max_length=_MAX_LENGTH, return_tensors="pt"
        ).to(self._device)
        states = self._network(**inputs).last_hidden_state.float()
        total = (states * inputs["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(total).cpu().numpy()
