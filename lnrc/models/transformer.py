"""A pretrained transformer, fine-tuned as a cross-encoder: it reads both sentences as one text."""

import sys
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lnrc.config.settings import Count, Params
from lnrc.corpus.corpus import Texts
from lnrc.encoders.pretrained import (
    find_revision,
    loading,
    match_class,
    refuse_empty_tokeniser,
    refuse_remote_code,
    usable_positions,
    warn_of_cuts,
)
from lnrc.models.fine_tuned import FineTuned
from lnrc.utils.arrays import Indices
from lnrc.utils.errors import InputError

# Room for two texts of 512 tokens, in word pieces.
_LONGEST = 2048


class Transformer(FineTuned):
    """A model that transformers loads. `max_length` is in word pieces."""

    name: ClassVar[str] = "hf"
    left_out_at: ClassVar[Params] = {"separator": "", "match_first": False}

    max_length: Count | None = None
    """Unless it is set, all that the model can read."""
    pretrained: bool = True
    """If false, only the architecture and the tokeniser are taken."""
    separator: str = ""
    """What goes between the two texts. It is set for a tokeniser that adds nothing itself."""

    match_first: bool = False
    """Whether the head's first output is the match. It is set from the names of the classes."""

    def pinned(self) -> Self:
        """Fix the revision, and make sure that the model loads."""
        pinned = self.model_copy(update={"revision": find_revision(self.source, self.revision)})
        refuse_remote_code(self.source, None if self._is_local else pinned.revision)
        config = pinned._config()
        positions = getattr(config, "max_position_embeddings", None) or _LONGEST
        most = min(pinned._tokeniser().model_max_length, positions)
        if most < (self.max_length or 0):
            raise InputError(f"{self.label} reads {most} word pieces at most. Lower max_length.")
        found: Params = {"max_length": self.max_length or min(most, _LONGEST)}
        if self.pretrained and config.num_labels == 2:
            found["match_first"] = match_class([config.id2label[n] for n in (0, 1)]) == 0
        pinned = pinned.model_copy(update=found)
        pinned.build(torch.empty(0))
        if self.separator or not self.pretrained or not _glues(tokeniser := pinned._tokeniser()):
            return pinned
        between = tokeniser.sep_token or tokeniser.eos_token or "\n"
        return pinned.model_copy(update={"separator": between})

    def exported(self, weights: dict[str, Tensor], folder: Path) -> tuple[Self, dict[str, Tensor]]:
        """Write a `CrossEncoder` that gives one number, the probability of a match."""
        (network := self.build(torch.empty(0))).load_state_dict(weights)
        head, classifier, tokeniser = network.head(), network.classifier, copy(self._tokeniser())
        for parameter in head.parameters() if head.out_features == 2 else ():
            parameter.data = parameter.data.diff(dim=0) * (-1 if self.match_first else 1)
        classifier.config.num_labels, tokeniser.model_max_length = 1, self._limit
        classifier.config.sentence_transformers = {"activation_fn": "torch.nn.Sigmoid"}
        classifier.save_pretrained(folder)
        tokeniser.save_pretrained(folder)
        changes = {"source": str(folder), "pretrained": True, "max_length": self._limit}
        changes |= {"revision": find_revision(str(folder)), "match_first": False}
        return self.model_copy(update=changes), {}

    def build(self, vectors: Tensor) -> "_Network":
        """Load the weights. A head of one or two outputs is kept, and any other is made anew."""
        self._refuse_changed_files("*")
        with loading(self.source) as transformers:
            kind = transformers.AutoModelForSequenceClassification
            if not self.pretrained:
                classifier = kind.from_config(self._config(), dtype=torch.float32)
                return _Network(classifier, self.match_first)
            classifier = kind.from_pretrained(
                self.source,
                revision=self.revision,
                config=self._config(),
                dtype=torch.float32,
                ignore_mismatched_sizes=True,
            )
        return _Network(classifier, self.match_first).train()

    def warn_of_cuts(self, texts: Texts, pairs: Indices) -> None:
        """Count the pairs that have more word pieces than are read."""
        warn_of_cuts(self.label, self._tokeniser(), self._limit, *texts.sides(pairs))

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> dict[str, Tensor]:
        """Split the raw texts into the model's own word pieces."""
        first, second = texts.sides(pairs)
        encoded = self._tokeniser()(
            first,
            [self.separator + text for text in second],
            padding=True,
            truncation=True,
            max_length=self._limit,
            return_tensors="pt",
        )
        return {name: tensor.to(device, non_blocking=True) for name, tensor in encoded.items()}

    @property
    def _limit(self) -> int:
        """`max_length`, less any positions that the model reserves. A run's key has the former."""
        return min(self.max_length or _LONGEST, _positions(self.source, self.revision))

    def _config(self) -> Any:
        with loading(self.source) as transformers:
            config = transformers.AutoConfig.from_pretrained(self.source, revision=self.revision)
        config.num_labels = min(config.num_labels, 2)
        config.pad_token_id = self._tokeniser().pad_token_id
        return config

    def _tokeniser(self) -> Any:
        return _load_tokeniser(self.source, self.revision)


class _Network(nn.Module):
    def __init__(self, classifier: Any, match_first: bool) -> None:
        super().__init__()
        self.classifier, self._match_first = classifier, match_first

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return self._as_two(self.classifier(**inputs).logits)

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return each pair's hidden state: what the last linear layer reads."""
        read: list[Tensor] = []
        with self.head().register_forward_pre_hook(lambda _, given: read.append(given[0])):
            self.classifier(**inputs)
        if read[0].ndim == 2:
            return read[0]
        # A decoder scores every position, and takes the last one that is no padding.
        last = inputs["attention_mask"].cumsum(1).argmax(1)
        return read[0].take_along_dim(last[:, None, None], 1)[:, 0]

    def classify(self, hidden: Tensor) -> Tensor:
        """Return the logits of hidden states."""
        return self._as_two(self.head()(hidden))

    def head(self) -> nn.Linear:
        """Return the last linear layer, which gives the logits."""
        return [each for each in self.classifier.modules() if isinstance(each, nn.Linear)][-1]

    def _as_two(self, logits: Tensor) -> Tensor:
        if self._match_first:
            return logits.flip(1)
        # A single output is the log-odds of a match.
        return nn.functional.pad(logits, (2 - logits.shape[1], 0))


def _glues(tokeniser: Any) -> bool:
    """Whether a pair's second text starts right after the first, with no token between them."""
    special = tokeniser("a", "b", return_special_tokens_mask=True)["special_tokens_mask"]
    return "1" not in "".join(map(str, special)).strip("1")


@cache
def _positions(source: str, revision: str) -> int:
    with loading(source) as transformers, torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(source, revision=revision)
        network = transformers.AutoModelForSequenceClassification.from_config(config)
    return usable_positions(network, sys.maxsize)


@cache
def _load_tokeniser(source: str, revision: str) -> Any:
    with loading(source) as transformers:
        tokeniser = transformers.AutoTokenizer.from_pretrained(source, revision=revision)
    refuse_empty_tokeniser(source, tokeniser)
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser
