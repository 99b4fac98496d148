"""How alike a pretrained encoder finds two texts: by their angle, or as a cross-encoder."""

import json
import logging
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import diskcache
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from lnrc.corpus.corpus import Texts
from lnrc.encoders.pretrained import (
    find_revision,
    loading,
    read_model_file,
    refuse_empty_tokeniser,
    usable_positions,
    warn_of_cuts,
)
from lnrc.encoders.usage import Usage, read_usage
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.cache import cache_folder
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError
from lnrc.utils.progress_bar import progress_bar

Embeddings = NDArray[np.float32]
_PAIRS_AT_ONCE, _TEXTS_AT_ONCE = 20_000, 512
_log = logging.getLogger(__name__)
_ENGLISH_WORDS = frozenset(
    ["the", "and", "how", "what", "why", "which", "with", "you", "are", "can", "that", "to", "of"]
)


@dataclass(frozen=True)
class Encoder:
    """A model that sentence-transformers can load, from the hub or a folder, at one revision."""

    source: str
    revision: str
    device: str = "cpu"
    caches: bool = True
    """Whether its outputs go to the user's cache."""
    usage: Usage = field(default_factory=Usage)
    upcasts: bool = True
    """Whether a CPU runs half-precision weights in float32, which is several times as fast."""
    remembered: Mapping[str, Embeddings] = field(default_factory=dict, compare=False, repr=False)
    """Embeddings that the caller has made already, by their texts."""

    @classmethod
    def find(cls, name: str, device: str = "cpu") -> Self:
        """Fix the revision of a folder, of a name on the hub, or of NAME@REVISION."""
        if (folder := Path(name).expanduser()).is_dir():
            source, revision = str(folder.absolute()), find_revision(str(folder), pattern="**/*")
        else:
            source, revision = _find_on_hub(*name.partition("@")[::2])
        return cls(source, revision, device, usage=read_usage(source, revision))

    @property
    def is_local(self) -> bool:
        """Whether it is a folder, whose `revision` hashes its files."""
        return Path(self.source).is_absolute()

    @property
    def name(self) -> str:
        """What `find` takes to give this encoder again."""
        return self.source if self.is_local else f"{self.source}@{self.revision}"

    def load(self) -> Any:
        """Return the model, which a process loads once. Raises `InputError` if it cannot."""
        return _load(self.source, self.revision, self.device, self.usage.reranker, self.upcasts)

    @property
    def has_embeddings(self) -> bool:
        """Whether it embeds each text by itself, as a cross-encoder does not."""
        return hasattr(self.load(), "encode")

    def scores(self, texts: Texts, pairs: Indices) -> Floats:
        """Score each pair. Swapping its sides changes nothing."""
        parts = np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE))
        score = self._closeness if self.has_embeddings else self._cross_scores
        sides = ([texts.raw[n] for n in part.ravel().tolist()] for part in parts)
        return np.concatenate([*map(score, sides)])

    def embeddings(self, texts: list[str]) -> Embeddings:
        """Return a vector of length 1 for each text. A cross-encoder has none."""
        if all(text in self.remembered for text in texts):
            return np.stack([self.remembered[text] for text in texts])
        self.warn_of_cuts(texts)

        def embed(part: list[str]) -> Embeddings:
            found = self.load().encode(
                part, prompt=self.usage.prompt, normalize_embeddings=True, show_progress_bar=False
            )
            return np.asarray(found, np.float32)

        return self._rows(texts, embed)

    def warn_of_cuts(self, texts: list[str]) -> None:
        """Count the texts that have more word pieces than a sentence encoder reads."""
        warn_of_cuts(self.source, self.load().tokenizer, self.load().max_seq_length, [*{*texts}])

    def _closeness(self, sides: list[str]) -> Floats:
        """Return minus the angle, which spreads out the cosines near 1, where matches lie."""
        units = self.embeddings(sides).astype(float)
        lengths = np.linalg.norm(units[::2] - units[1::2], axis=1)
        return np.asarray(-2 * np.arcsin((lengths / 2).clip(max=1)))

    def _cross_scores(self, sides: list[str]) -> Floats:
        model = self.load()
        names = [name.lower() for _, name in sorted(model.config.id2label.items())]
        match = names.index("entailment") if "entailment" in names else -1
        match = match if self.usage.match is None else self.usage.match
        limit = model.tokenizer.model_max_length
        warn_of_cuts(self.source, model.tokenizer, limit, sides[::2], sides[1::2])

        def judge(part: list[str]) -> Embeddings:
            pairs = [tuple(json.loads(each)) for each in part]
            found = model.predict(pairs, activation_fn=lambda x: x, show_progress_bar=False)
            logits = np.asarray(found, np.float32).reshape(len(part), -1)
            others = np.delete(logits, match, axis=1)
            return logits[:, [match]] - (others.max(axis=1, keepdims=True) if others.size else 0)

        both = [json.dumps([sides[n], sides[n ^ 1]]) for n in range(len(sides))]
        return np.asarray(self._rows(both, judge).reshape(-1, 2).mean(axis=1), float)

    def _rows(self, inputs: list[str], compute: Callable[[list[str]], Embeddings]) -> Embeddings:
        """Return `compute`'s row for each input. It is given only those that no cache has."""
        folder = cache_folder() / "embeddings" / digest([self.revision, self.usage.model_dump()])
        with ExitStack() as stack:
            known: Any = {}
            try:
                if self.caches:
                    known = stack.enter_context(diskcache.Cache(folder, eviction_policy="none"))
                    # Workers that start together wait for the first, and then find its rows.
                    stack.enter_context(FileLock(folder / "lock"))
            except (OSError, sqlite3.Error) as error:
                _log.warning("Cannot use %s (%s). Delete it, or set LNRC_CACHE.", folder, error)
            keys = {text: digest(text) for text in inputs}
            new = sorted((text for text, key in keys.items() if key not in known), key=len)
            show = stack.enter_context(progress_bar("Encoding", len(new)))
            for start in range(0, len(new), _TEXTS_AT_ONCE):
                part = new[start : start + _TEXTS_AT_ONCE]
                for text, row in zip(part, compute(part), strict=True):
                    known[keys[text]] = row.tobytes()
                show(start + len(part))
            return np.stack([np.frombuffer(known[keys[text]], np.float32) for text in inputs])


def encoder_advice(texts: Texts) -> str:
    """Say in a line what an encoder would add, and name one for the language of some texts."""
    raw = texts.raw
    sample = [raw[n].lower().split() for n in range(0, len(raw), max(1, len(raw) // 500))]
    is_english = sum(not _ENGLISH_WORDS.isdisjoint(words) for words in sample) > len(sample) / 2
    name = "all-MiniLM-L6-v2" if is_english else "paraphrase-multilingual-MiniLM-L12-v2"
    return (
        "A pretrained encoder finds more wrong labels, and makes a better model: "
        f"pip install '.[encoders]' in a clone, and add --encoder sentence-transformers/{name}"
    )


@cache
def _find_on_hub(name: str, wanted: str) -> tuple[str, str]:
    """Return a model's full name and its commit. A bare name is sought under two usual owners."""
    with loading(name, "sentence_transformers"):
        for owner in ("sentence-transformers", "cross-encoder") if "/" not in name else ():
            with suppress(InputError):
                return f"{owner}/{name}", find_revision(f"{owner}/{name}", wanted)
        return name, find_revision(name, wanted)


@lru_cache(maxsize=2)
def _load(source: str, revision: str, device: str, reranker: bool, upcasts: bool) -> Any:
    import torch

    exact = None if Path(source).is_absolute() else revision
    config = json.loads(read_model_file(source, exact, "config.json") or "{}")
    is_cross = any("SequenceClassification" in each for each in config.get("architectures") or ())
    with loading(source, "sentence_transformers") as package, torch.random.fork_rng(devices=[]):
        kind = package.CrossEncoder if is_cross or reranker else package.SentenceTransformer
        model = kind(source, revision=exact, device=device)
    refuse_empty_tokeniser(source, model.tokenizer)
    if (most := usable_positions(model, model.max_seq_length)) != model.max_seq_length:
        model.max_seq_length = most
    return model.float() if upcasts and device == "cpu" else model
