"""A pretrained transformer, fine-tuned as a cross-encoder: it reads both sentences as one text."""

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
    refuse_remote_code,
    warn_of_cuts,
)
from lnrc.models.base import Model
from lnrc.utils.arrays import Indices
from lnrc.utils.errors import InputError

# Room for two texts of 512 tokens, in word pieces.
_LONGEST = 2048


class Transformer(Model):
    """A model from the hub or a folder, named by `source`. `max_length` is in word pieces."""

    name: ClassVar[str] = "hf"
    pads: ClassVar[bool] = True
    protocol: ClassVar[Params] = {
        "epochs": 3,
        "batch_size": 32,
        "learning_rate": 3e-5,
        "clip_norm": 1.0,
        "optimiser": "adamw",
        "schedule": "linear",
    }

    left_out_at: ClassVar[Params] = {"separator": "", "match_first": False}

    source: str
    revision: str = ""
    max_length: Count | None = None
    """Unless it is set, all that the model can read."""
    pretrained: bool = True
    """If false, only the architecture and the tokeniser are taken."""
    separator: str = ""
    """What goes between the two texts. It is set for a tokeniser that adds nothing itself."""

    match_first: bool = False
    """Whether the head's first output is the match. It is set from the names of the classes."""

    @property
    def label(self) -> str:
        """The model's name, without the path to its folder."""
        return f"hf:{Path(self.source).name if self._is_local else self.source}"

    def recipe(self) -> Params:
        """Return the recipe without a folder's path: its revision hashes what it holds."""
        return super().recipe() | ({"source": "folder"} if self._is_local else {})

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

    def packed(self, folder: Path) -> Params:
        """Keep the architecture and the tokeniser, so that the saved model needs no download."""
        self._config().save_pretrained(folder / "transformer")
        self._tokeniser().save_pretrained(folder / "transformer")
        return self.recipe() | {"source": "transformer", "revision": "", "pretrained": False}

    def build(self, vectors: Tensor) -> nn.Module:
        """Load the weights. A head of one or two outputs is kept, and any other is made anew."""
        if self._is_local and find_revision(self.source) != self.revision:
            raise InputError(f"The files in {self.source} have changed. Run the command again.")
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
        """Count the pairs that have more than `max_length` word pieces."""
        sides = ([texts.raw[number] for number in side] for side in pairs.T.tolist())
        warn_of_cuts(self.label, self._tokeniser(), self.max_length or _LONGEST, *sides)

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> dict[str, Tensor]:
        """Split the raw texts into the model's own word pieces."""
        first, second = ([texts.raw[number] for number in side] for side in pairs.T.tolist())
        encoded = self._tokeniser()(
            first,
            [self.separator + text for text in second],
            padding=True,
            truncation=True,
            max_length=self.max_length,
            return_tensors="pt",
        )
        return {name: tensor.to(device, non_blocking=True) for name, tensor in encoded.items()}

    @property
    def _is_local(self) -> bool:
        return Path(self.source).is_absolute()

    def _config(self) -> Any:
        with loading(self.source) as transformers:
            config = transformers.AutoConfig.from_pretrained(self.source, revision=self.revision)
        config.num_labels = min(config.num_labels, 2)
        config.pad_token_id = self._tokeniser().pad_token_id
        return config

    def _tokeniser(self) -> Any:
        return _load_tokeniser(self.source, self.revision)


class _Network(nn.Module):
    def __init__(self, classifier: nn.Module, match_first: bool) -> None:
        super().__init__()
        self.classifier, self._match_first = classifier, match_first

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return self._as_two(self.classifier(**inputs).logits)

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return each pair's hidden state: what the last linear layer reads."""
        read: list[Tensor] = []
        with self._head().register_forward_pre_hook(lambda _, given: read.append(given[0])):
            self.classifier(**inputs)
        if read[0].ndim == 2:
            return read[0]
        # A decoder scores every position, and takes the last one that is no padding.
        last = inputs["attention_mask"].cumsum(1).argmax(1)
        return read[0].take_along_dim(last[:, None, None], 1)[:, 0]

    def classify(self, hidden: Tensor) -> Tensor:
        """Return the logits of hidden states."""
        return self._as_two(self._head()(hidden))

    def _head(self) -> nn.Module:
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
def _load_tokeniser(source: str, revision: str) -> Any:
    with loading(source) as transformers:
        tokeniser = transformers.AutoTokenizer.from_pretrained(source, revision=revision)
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser
