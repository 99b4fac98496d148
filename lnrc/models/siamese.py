"""A sentence encoder, fine-tuned so that the cosine of two texts' embeddings tells a match."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lnrc.config.settings import Params
from lnrc.corpus.corpus import Texts
from lnrc.encoders.encoder import Encoder
from lnrc.encoders.usage import read_usage
from lnrc.models.fine_tuned import FineTuned
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.errors import InputError

_FIRST_SLOPE, _SMALLEST_BATCH = 2.0, 4


class Siamese(FineTuned):
    """Any encoder that sentence-transformers loads, with its own pooling and prompt."""

    name: ClassVar[str] = "siamese"
    protocol: ClassVar[Params] = FineTuned.protocol | {"epochs": 2, "refit_threshold": True}

    @property
    def encoder(self) -> Encoder:
        """The encoder that `source` holds."""
        return Encoder(self.source, self.revision, usage=read_usage(self.source, self.revision))

    def pinned(self) -> Self:
        """Fix the revision, and make sure that the model loads."""
        is_wanted = self.revision and not self._is_local
        found = Encoder.find(f"{self.source}@{self.revision}" if is_wanted else self.source)
        if not found.has_embeddings:
            raise InputError(f"{self.source} is a cross-encoder. Give hf:{self.source}.")
        return self.model_copy(update={"source": found.source, "revision": found.revision})

    def build(self, vectors: Tensor) -> "_Network":
        """Copy the encoder, and add a new head."""
        self._refuse_changed_files("**/*")
        return _Network(deepcopy(self.encoder.load())).train()

    def exported(self, weights: dict[str, Tensor], folder: Path) -> tuple[Self, dict[str, Tensor]]:
        """Write a `SentenceTransformer`, which puts in any prompt by itself."""
        (network := self.build(torch.empty(0))).load_state_dict(weights)
        if prompt := self.encoder.usage.prompt:
            network.encoder.prompts["match"], network.encoder.default_prompt_name = prompt, "match"
        network.encoder.similarity_fn_name = "cosine"
        network.encoder.save(str(folder), create_model_card=False)
        return self.model_copy(update={"source": str(folder)}).pinned(), network.head.state_dict()

    def head(self, weights: dict[str, Tensor]) -> Callable[[Floats], Floats]:
        """Return the function from cosines to log-odds, given the weights from `exported`."""
        (head := _Head().double().eval().requires_grad_(False)).load_state_dict(weights)
        return lambda cosines: head(torch.from_numpy(cosines[:, None])).numpy()[:, 0]

    def warn_of_cuts(self, texts: Texts, pairs: Indices) -> None:
        """Count the texts that have more word pieces than the encoder reads."""
        self.encoder.warn_of_cuts([texts.raw[number] for number in pairs.ravel().tolist()])

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> dict[str, Any]:
        """Split the raw texts into word pieces: all first texts, and then all second ones."""
        (first, second), encoder = texts.sides(pairs), self.encoder
        model = encoder.load()
        prompt = encoder.usage.prompt or model.prompts.get(model.default_prompt_name)
        inputs = model.preprocess([*first, *second], prompt=prompt)
        return {k: v.to(device) if isinstance(v, Tensor) else v for k, v in inputs.items()}


class _Head(nn.BatchNorm1d):
    """Standardises cosines, so that one slope suits encoders whose cosines have any range."""

    def __init__(self) -> None:
        super().__init__(1, momentum=None)
        nn.init.constant_(self.weight, _FIRST_SLOPE)


class _Network(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder, self.head = encoder, _Head()

    def forward(self, inputs: dict[str, Any]) -> Tensor:
        return self.classify(self.encode(inputs))

    def encode(self, inputs: dict[str, Any]) -> Tensor:
        """Return each pair's hidden state: the product of its embeddings, whose sum is a cosine."""
        embeddings = self.encoder(dict(inputs))["sentence_embedding"].float()
        first, second = nn.functional.normalize(embeddings).chunk(2)
        return first * second

    def classify(self, hidden: Tensor) -> Tensor:
        """Return the logits of hidden states. A tiny batch goes by the statistics so far."""
        self.head.train(self.training and len(hidden) >= _SMALLEST_BATCH)
        return nn.functional.pad(self.head(hidden.sum(1, keepdim=True)), (1, 0))
