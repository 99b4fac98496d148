"""A model's folder: JSON and safetensors, and nothing that runs code when it is read.

Users keep these, so a field may be added with a default, but any other change needs a new `FORMAT`
and a migration. So does a change to how texts become tokens, vectors or lexical features.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit

from lnrc.auditing.pair_keys import pair_key
from lnrc.config.dataset import Language
from lnrc.config.settings import Params, Record
from lnrc.encoders.encoder import Encoder
from lnrc.encoders.pretrained import files_in
from lnrc.encoders.usage import Usage
from lnrc.inference.list_scoring import ListScoring
from lnrc.label_model.blend import Blend
from lnrc.label_model.lexical import LexicalModel
from lnrc.utils import atomic
from lnrc.utils.arrays import Arrays, Floats, Indices
from lnrc.utils.digests import digest_file
from lnrc.utils.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

    from lnrc.models import Model

FORMAT = 4
"""Format 2 added encoders, 3 their usage, and 4 `composes`, `lists`, `part` and trigrams.

The defaults suit earlier formats.
"""
CARD, PART = "model.json", "transformer"
_ENCODER, _DECIMALS = "encoder", 6
_TRAINED_ON, _TRIGRAMS = "pairs.safetensors", "trigrams.safetensors"


class Quality(Record):
    """How a model does on some pairs, against their labels as given."""

    pairs: int
    accuracy: float
    f1: float
    precision: float
    recall: float
    average_precision: float
    """The area under the precision-recall curve."""
    majority_accuracy: float
    positives: float


class EncoderEntry(Record):
    """A pretrained encoder: its name on the hub, or none if the folder holds it."""

    name: str | None
    revision: str
    usage: Usage = Usage()
    upcasts: bool = False


class Part(Record):
    """The fine-tuned transformer, as the class `opens_with` of sentence-transformers scores it."""

    opens_with: str
    threshold: float
    """On its cosine, or on a cross-encoder's prediction."""
    aim: str
    quality: dict[str, Quality]

    def describe(self, folder: str | Path) -> str:
        """Say how to open it, what it scores by itself, and at which threshold."""
        lines = [
            f"Without lnrc: {self.opens_with}({str(Path(folder, PART))!r}), "
            f"with a threshold of {self.threshold:g}, chosen for {self.aim}"
        ]
        for name, own in self.quality.items():
            scores = f"accuracy {own.accuracy:.1%}, F1 {own.f1:.1%}"
            lines.append(f"  Alone on {name}: {scores}, PR area {own.average_precision:.1%}")
        return "\n".join(lines)


class ModelCard(Record):
    """`model.json`: a saved model's settings and scores."""

    format: int = FORMAT
    method: str
    blend: Blend
    threshold: float = 0.5
    low_probability: float | None = None
    """Few matches score under this, and some pairs of any fair sample do."""
    language: Language
    clean_text: bool
    composes: bool = False
    """Whether texts are put in Unicode's composed form first, as the training texts were."""
    max_tokens: int
    vector_scale: float
    """The standard deviation of the seeded vectors that unseen words get."""
    quality: dict[str, Quality] = Field(default_factory=dict)
    model: Params | None = None
    encoder: EncoderEntry | None = None
    lists: ListScoring = ListScoring()
    part: Part | None = None
    files: dict[str, str] = Field(default_factory=dict)
    """The hash of each other file of the folder."""

    def probabilities(self, parts: tuple[Floats, Floats], is_blank: NDArray[np.bool_]) -> Floats:
        """Blend the network's log-odds and the lexical model's, for each of some pairs.

        A pair with a blank text is never a match: where the model would call it one, it gets 0.
        """
        found = expit(self.blend.log_odds(*parts).astype(float)).round(_DECIMALS)
        return np.where(is_blank & (found >= min(self.threshold, 0.5)), 0, found)

    def matches(self, probabilities: Floats) -> NDArray[np.int64]:
        """Return 1 for each match, and 0 for any other pair."""
        return is_match(probabilities, self.threshold).astype(int)


def is_match(probabilities: Floats, threshold: float) -> NDArray[np.bool_]:
    """Apply a threshold. A probability of 0 is never a match."""
    return (probabilities >= threshold) & (probabilities > 0)


def check_threshold(threshold: float | None) -> None:
    """Refuse a threshold that is no probability."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability, from 0 to 1, and not {threshold:g}.")


def pair_hashes(first: Sequence[str], second: Sequence[str]) -> Indices:
    """Return a short hash of each pair, which its copies share."""
    return np.fromiter(map(pair_key, first, second), np.int64)


@dataclass(frozen=True)
class SavedModel:
    """A trained model, which has a network, a lexical model or both."""

    card: ModelCard
    words: list[str]
    vectors: NDArray[np.float32]
    model: "Model | None"
    weights: "dict[str, Tensor]"
    lexical: LexicalModel | None
    trained_on: Indices
    """The `pair_hashes` of its training pairs. Formats 1 to 3 have none."""
    trigrams: Arrays | None = None
    """The `trigram_shares` of its training texts. Formats 1 to 3 have none."""

    def with_card(self, **changes: object) -> "SavedModel":
        """Return a copy with some fields of its card changed."""
        return replace(self, card=self.card.model_copy(update=changes))


def model_destination(out: str | Path) -> Path:
    """Refuse, before any training, a place that holds something other than a model."""
    folder = Path(out).expanduser()
    if (folder / CARD).is_file() and (folder / "vectors.safetensors").is_file():
        _read_card(folder, "Delete the folder, or give --out another.")
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not _files_of(folder)):
        raise InputError(f"{folder} exists, and is not a model. Give --out a new or empty folder.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError("A model replaces its folder, so that cannot be the working directory.")
    atomic.check_writable(folder)
    return folder


def save_model(saved: SavedModel, folder: Path) -> None:
    """Write a model in the place of any earlier one. Other files in the folder stay."""
    with atomic.replacing_folder(folder, outdated=_files_of(folder)) as new:
        (new / "words.json").write_text(json.dumps(saved.words))
        vectors = safetensors.numpy.save({"vectors": saved.vectors})
        (new / "vectors.safetensors").write_bytes(vectors)
        (new / _TRAINED_ON).write_bytes(safetensors.numpy.save({"hashes": saved.trained_on}))
        if saved.trigrams:
            (new / _TRIGRAMS).write_bytes(safetensors.numpy.save(saved.trigrams))
        if saved.lexical:
            (new / "terms.json").write_text(json.dumps(saved.lexical.terms))
            numbers = safetensors.numpy.save(saved.lexical.numbers())
            (new / "lexical.safetensors").write_bytes(numbers)
        encoder = _pack_encoder(saved.lexical.encoder, new) if saved.lexical else None
        entry = _pack_network(saved.model, saved, new) if saved.model else None
        files = {name: digest_file(path) for name, path in files_in(new).items()}
        save_card(saved.with_card(model=entry, encoder=encoder, files=files).card, new)


def save_card(card: ModelCard, folder: Path) -> None:
    """Write `model.json`, which is all that a new threshold changes."""
    atomic.write(folder / CARD, card.model_dump_json(indent=1) + "\n")


def load_model(folder: str | Path, plug_in: str | None = None) -> SavedModel:
    """Read a model. The code of a plug-in is not in the folder, so the caller must name it."""
    card = _read_card(folder := Path(folder).expanduser())
    for name, expected in card.files.items():
        if not (folder / name).is_file() or digest_file(folder / name) != expected:
            raise InputError(f"{folder / name} is missing or damaged. Copy the whole folder again.")
    lexical, trigrams, trained_on = None, None, np.empty(0, np.int64)
    if _TRAINED_ON in card.files:
        trained_on = safetensors.numpy.load_file(folder / _TRAINED_ON)["hashes"]
    if _TRIGRAMS in card.files:
        trigrams = safetensors.numpy.load_file(folder / _TRIGRAMS)
    if "terms.json" in card.files:
        terms = json.loads((folder / "terms.json").read_bytes())
        numbers = safetensors.numpy.load_file(folder / "lexical.safetensors")
        lexical = LexicalModel.from_numbers(terms, numbers, _encoder(card.encoder, folder))
    model, weights = None, dict[str, "Tensor"]()
    if card.model and card.blend.network:
        model, weights = _network(card.model, folder, plug_in)
    return SavedModel(
        card=card,
        words=json.loads((folder / "words.json").read_bytes()),
        vectors=safetensors.numpy.load_file(folder / "vectors.safetensors")["vectors"],
        model=model,
        weights=weights,
        lexical=lexical,
        trained_on=trained_on,
        trigrams=trigrams,
    )


def _pack_network(model: "Model", saved: SavedModel, folder: Path) -> Params:
    """Write a network's weights, and copy any exported part. Returns the parameters to load by."""
    from safetensors.torch import save

    (folder / "network.safetensors").write_bytes(save(saved.weights))
    if not saved.card.part:
        return model.recipe()
    _copy(model.model_dump()["source"], folder / PART)
    return model.recipe() | {"source": PART, "revision": ""}


def _pack_encoder(encoder: Encoder | None, folder: Path) -> EncoderEntry | None:
    """Name an encoder from the hub, and copy one from a folder, which may not stay as it is."""
    if encoder is None:
        return None
    if encoder.is_local:
        _copy(encoder.source, folder / _ENCODER)
    name = None if encoder.is_local else encoder.source
    return EncoderEntry(name=name, revision=encoder.revision, usage=encoder.usage, upcasts=True)


def _copy(source: str, target: Path) -> None:
    for file, path in files_in(Path(source)).items():
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / file)


def _encoder(entry: EncoderEntry | None, folder: Path) -> Encoder | None:
    if entry is None:
        return None
    # What a model scores once it is in use would fill the cache without end.
    source = entry.name or str(folder.absolute() / _ENCODER)
    return Encoder(source, entry.revision, caches=False, usage=entry.usage, upcasts=entry.upcasts)


def _network(entry: Params, folder: Path, plug_in: str | None) -> "tuple[Model, dict[str, Tensor]]":
    from safetensors.torch import load_file

    from lnrc.plugins.registry import make_model

    params = dict(entry)
    name, code = str(params.pop("name")), params.pop("code", None)
    imports, _ = params.pop("imports", None), params.pop("files", None)
    if plug_in and not code:
        raise InputError(f"The network in {folder} is no plug-in. Leave out --plug-in.")
    if code and not plug_in:
        raise InputError(f"The network in {folder} is the plug-in {name}. Name it with --plug-in.")
    if "source" in params and not code:
        params["source"] = str(folder.absolute() / str(params["source"]))
    model = make_model(params | {"name": plug_in or name})
    if model.code != code or imports not in (None, model.imports):
        raise InputError(f"{plug_in} is not the code that trained {folder}. Name that version.")
    return model, load_file(folder / "network.safetensors")


def _read_card(folder: Path, remedy: str = "Copy the whole folder again.") -> ModelCard:
    if not (folder / CARD).is_file():
        raise InputError(f"{folder} has no {CARD}. Give the --out of `lnrc train` or `export`.")
    try:
        values = json.loads((folder / CARD).read_bytes())
        if values["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {values['format']}, and this lnrc reads up to {FORMAT}. "
                "Upgrade lnrc."
            )
        return ModelCard.model_validate(values)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / CARD} is damaged. {remedy}") from None


def _files_of(folder: Path) -> set[str]:
    """List the files and folders that belong to the model in `folder`, if it holds one."""
    try:
        return {CARD, *(name.partition("/")[0] for name in _read_card(folder).files)}
    except InputError:
        return set()
