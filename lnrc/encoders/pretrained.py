"""Finding a pretrained model, by its name on the Hugging Face hub or in a folder."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
        raise InputError(
            f"The pretrained model {source} cannot be loaded: {cause} Check its name and your "
            "connection, or give the path of a folder that holds it."
        ) from None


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
        config = transformers.utils.cached_file(source, "config.json", revision=wanted or None)
    return Path(config).parent.name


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
