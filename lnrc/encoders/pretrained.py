"""Finding a pretrained model, by its name on the Hugging Face hub or in a folder."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from lnrc.reading.labels import meaning
from lnrc.utils.cache import cached_digest
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError


@contextmanager
def loading(source: str, name: str = "transformers") -> Iterator[Any]:
    """Yield a package of the `encoders` extra, silenced. Its failures become `InputError`."""
    try:
        import transformers

        package = import_module(name)
    except ImportError:
        raise InputError(
            f"{source} needs the encoders extra. In a clone: pip install '.[encoders]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield package
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        if re.search("file named modules.json|key in its config.json", cause):
            cause = "It has no config.json that says what kind of model it is."
        elif not Path(source).is_dir():
            cause += " Check its name and your connection, or give a folder that holds it."
        raise InputError(f"The pretrained model {source} cannot be loaded: {cause}") from None


def files_in(folder: Path, pattern: str = "**/*") -> dict[str, Path]:
    """List a model's files by their paths within its folder, without hidden ones such as .git."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.glob(pattern))}
    return {name: path for name, path in files.items() if path.is_file() and "/." not in f"/{name}"}


def find_revision(source: str, wanted: str = "", pattern: str = "*") -> str:
    """Return a model's exact version: its commit on the hub, or a hash of its folder's files."""
    if Path(source).is_dir():
        files = files_in(Path(source), pattern)
        return digest({name: cached_digest(path) for name, path in files.items()})
    if Path(source).is_absolute():
        raise InputError(f"There is no folder {source}.")
    with loading(source) as transformers:
        find = partial(transformers.utils.cached_file, source, revision=wanted or None)
        # A sentence-transformers model, such as one of static embeddings, need have no config.json.
        return Path(find("config.json") or find("modules.json")).parent.name


def read_model_file(source: str, revision: str | None, name: str) -> str:
    """Return the text of one of a model's files, or an empty one if it has no such file."""
    with loading(source) as transformers:
        try:
            path = transformers.utils.cached_file(source, name, revision=revision)
        except OSError:
            return ""
    return Path(path).read_text(encoding="utf-8", errors="replace") if path else ""


def refuse_remote_code(source: str, revision: str | None) -> None:
    """Refuse a model that is defined by Python files of its own, which lnrc never runs."""
    with loading(source) as transformers:
        config = json.loads(read_model_file(source, revision, "config.json") or "{}")
        modules = json.loads(read_model_file(source, revision, "modules.json") or "[]")
        classes = [str(each).rpartition(".")[2] for each in config.get("auto_map", {}).values()]
        foreign = [name for name in classes if not hasattr(transformers, name)]
    foreign += [m["type"] for m in modules if not m["type"].startswith("sentence_transformers.")]
    if foreign:
        raise InputError(
            f"{source} needs remote code ({foreign[0]}), and lnrc runs no code that comes with a "
            "model (`trust_remote_code`). Choose a model that transformers itself supports."
        )


def refuse_empty_tokeniser(source: str, tokeniser: Any) -> None:
    """Refuse the tokeniser that transformers makes up for a folder that has none."""
    special = getattr(tokeniser, "all_special_ids", None)
    if special and len(tokeniser) < len(special) + 3:
        raise InputError(
            f"{source} has no tokeniser's files, so every word would be read as unknown. "
            "Add them with the tokeniser's `save_pretrained`."
        )


def usable_positions(network: Any, limit: int) -> int:
    """Lower a limit on word pieces to a network's. RoBERTa's positions start after its padding."""
    for name, table in network.named_modules():
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None:
            limit = min(limit, len(table.weight) - table.padding_idx - 1)
    return limit


def match_class(names: Sequence[str]) -> int | None:
    """Find which of a classifier's outputs stands for a match, if their names say so."""
    said = [1 if name.lower() == "entailment" else meaning(name) for name in names]
    if said.count(1) == 1:
        return said.index(1)
    return said.index(None) if len(said) == 2 and {*said} == {0, None} else None


def warn_of_cuts(name: str, tokeniser: Any, limit: int, *sides: Sequence[str]) -> None:
    """Count the texts, or pairs of texts, that have more word pieces than a model reads."""
    long = [row for row in zip(*sides, strict=True) if len("".join(row).encode()) > limit - 8]
    pieces = tokeniser(*map(list, zip(*long, strict=True)))["input_ids"] if long else []
    if count := sum(len(each) > limit for each in pieces):
        what = "Texts" if len(sides) == 1 else "Pairs"
        message = f"{what} cut at the {limit} word pieces that {name} reads: {count:,}."
        logging.getLogger(__name__).warning("%s", message)
