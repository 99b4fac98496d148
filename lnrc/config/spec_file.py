"""Reading a spec from a preset or a YAML file, with KEY=VALUE overrides."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from lnrc.config.dataset import NAMED_PAIRS, NAMED_VECTORS, Dataset
from lnrc.config.space import PARTS
from lnrc.config.spec import CommonSettings, Spec, TrainSpec
from lnrc.config.training import TrainConfig
from lnrc.config.yaml_loader import MOST_BYTES, parse_yaml
from lnrc.utils.errors import InputError, unknown

FILE_KEYS = ("train", "dev", "test", "vectors")
_NAMING_CODE = "methods", "method", "model", "noise_rates"

Tree = dict[str, Any]


def presets() -> dict[str, Path]:
    """Find the specs that come with the package."""
    found = sorted(Path(str(file)) for file in files("lnrc.sweeps").iterdir())
    return {path.stem: path for path in found if path.suffix == ".yaml"}


def load_spec(spec: str | Path | Mapping[str, Any], overrides: Iterable[str] = ()) -> Spec:
    """Read and validate a preset, a file or a mapping."""
    return Spec.parse(*resolve_spec(spec, overrides))


def resolve_spec(
    spec: str | Path | Mapping[str, Any], overrides: Iterable[str]
) -> tuple[Tree, str]:
    """Return a spec's keys after its overrides and sources, and its name for messages.

    A path in a file is relative to that file; any other is relative to the working directory.
    """
    if isinstance(spec, Mapping):
        where, tree = "spec", _copy(spec)
    else:
        where, path = str(spec), _locate(spec)
        tree = _read(path)
        _anchor_paths(tree, path.absolute().parent)
    for override in _listed(overrides):
        _override(tree, override)
    _anchor_paths(tree, Path.cwd())
    _inherit_sources(tree, where)
    return tree, where


def load_train_spec(values: Mapping[str, Any], overrides: Iterable[str] = ()) -> TrainSpec:
    """Validate one method and model, with overrides of the model, the training and the search."""
    tree = _copy({key: value for key, value in values.items() if value is not None})
    for override in _listed(overrides):
        key = override.partition("=")[0]
        if key.partition(".")[0] not in CommonSettings.key_names():
            raise InputError(
                f"{key} cannot be set here. Use model.PARAMETER, space.KEY, search.KEY, or one "
                f"of: {', '.join(TrainConfig.key_names())}."
            )
        _override(tree, override)
    _anchor_code(tree, Path.cwd())
    return TrainSpec.parse(tree)


def _listed(overrides: Iterable[str]) -> list[str]:
    listed = [overrides] if isinstance(overrides, str) else [*overrides]
    if isinstance(overrides, Mapping) or not all(isinstance(each, str) for each in listed):
        raise InputError(f"Give overrides as strings, such as ['seeds=1'], not {overrides!r}.")
    return listed


def _locate(spec: str | Path) -> Path:
    if Path(spec).is_file():
        return Path(spec)
    if str(spec) in presets():
        return presets()[str(spec)]
    raise InputError(f"There is no file {spec}. {unknown('preset', str(spec), presets())}")


def _read(path: Path) -> Tree:
    try:
        with path.open("rb") as file:
            tree = parse_yaml(file.read(MOST_BYTES + 1))
    except (yaml.YAMLError, OSError) as error:
        raise InputError(f"{path} cannot be read as YAML: {' '.join(str(error).split())}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} is not a spec. It needs the keys `datasets` and `methods`.")
    return _copy(tree)


def _copy(tree: Mapping[Any, Any]) -> Tree:
    """Copy mappings one by one, so an override never reaches the other users of a YAML anchor."""
    return {str(k): _copy(v) if isinstance(v, Mapping) else v for k, v in tree.items()}


def _override(tree: Tree, override: str) -> None:
    path, equals, text = override.partition("=")
    if not (path and equals and text):
        raise InputError(f"{override!r} is not of the form KEY=VALUE, such as epochs=5.")
    # `model.dropout` is one key of a space.
    *parents, last = re.split(rf"{''.join(rf'(?<!^space.{part})' for part in PARTS)}\.", path)
    try:
        is_file = last in FILE_KEYS and text != "null"
        value = text if is_file else parse_yaml(text)
    except yaml.YAMLError as error:
        cause = "A list is [0, 0.2]." if isinstance(error, yaml.MarkedYAMLError) else error
        raise InputError(f"The value in {override[:80]!r} is not YAML. {cause}") from None
    for key in parents:
        if key in ("model", "sampler") and isinstance(tree.get(key), str):
            tree[key] = {"name": tree[key]}
        if tree.get(key) is None:
            tree[key] = {}
        if not isinstance(tree[key], dict):
            raise InputError(f"{override!r}: {key} has no keys of its own. Set the whole of it.")
        tree = tree[key]
    if value is None and parents == ["datasets"]:
        if last not in tree:
            raise InputError(f"{override!r}: {unknown('data set', last, tree)}")
        del tree[last]
    else:
        tree[last] = value


def _section(tree: Tree, key: str) -> Tree:
    """Return `tree[key]` if it is a mapping. Anything else is left for validation to refuse."""
    return tree[key] if isinstance(tree.get(key), dict) else {}


def _anchor_paths(tree: Tree, folder: Path) -> None:
    """Spell out each data set and source as a mapping, with absolute paths."""
    _anchor_code(tree, folder)
    named = {*NAMED_PAIRS, *_section(tree, "sources")}
    for section in (_section(tree, "sources"), _section(tree, "datasets")):
        for name, entry in section.items():
            if isinstance(entry, str | os.PathLike):
                entry = section[name] = {"source" if entry in named else "train": entry}
            for key in FILE_KEYS if isinstance(entry, dict) else ():
                is_name = key == "vectors" and entry.get(key) in NAMED_VECTORS
                if isinstance(entry.get(key), str | os.PathLike) and not is_name:
                    entry[key] = folder / Path(entry[key]).expanduser()


def _anchor_code(tree: Tree, folder: Path) -> None:
    """Make the paths of plug-ins and of pretrained models absolute."""

    def anchored(entry: Any, key: str) -> Any:
        if isinstance(entry, list | tuple):
            return [anchored(each, key) for each in entry]
        if isinstance(entry, Mapping):
            inner = {"name": key, "model": "model"} if key != "settings" else {}
            # A plug-in may mean something else by `encoder`.
            if not re.search(r"\.py$|:", str(entry.get("name", ""))):
                inner |= {"params": "settings", "space": "settings", "encoder": "encoder"}
            return {k: anchored(v, inner[k]) if k in inner else v for k, v in entry.items()}
        if not isinstance(entry, str | os.PathLike):
            return entry
        name = os.fspath(entry)
        kind = "siamese:" if name.startswith("siamese:") else "hf:"
        path = folder / Path(name.removeprefix(kind)).expanduser()
        if key == "encoder":
            return str(path) if name and (path.is_dir() or name[0] in "./~") else name
        if name.endswith(".py") or ".py:" in name:
            return str(path)
        looks_like_path = re.match(rf"({kind})?[./~]|[^:]*/", name)
        is_folder = looks_like_path or (name.startswith(kind) and path.is_dir())
        return f"{kind}{path}" if is_folder and key == "model" else name

    tree.update({key: anchored(tree[key], key) for key in _NAMING_CODE if key in tree})


def _inherit_sources(tree: Tree, where: str) -> None:
    """Give each data set the keys of its source that it does not set itself."""
    sources = tree.pop("sources", None) or {}
    if not isinstance(sources, dict) or not all(isinstance(s, dict) for s in sources.values()):
        raise InputError(f"{where}: `sources` must map names to keys such as train and vectors.")
    for name, source in sources.items():
        Dataset.parse(source, f"{where}: sources.{name}")
    datasets, used = _section(tree, "datasets"), set()
    for name, entry in datasets.items():
        if isinstance(entry, dict) and (source := entry.get("source")) is not None:
            known = list(dict.fromkeys([*sources, *NAMED_PAIRS]))
            if source not in known:
                raise InputError(f"{where}: datasets.{name}: {unknown('source', source, known)}")
            datasets[name] = sources.get(source, {}) | entry
            used.add(source)
    for name in sources.keys() - used:
        if any(isinstance(sources[name].get(key), Path) for key in FILE_KEYS):
            raise InputError(
                f"{where}: no data set reads the files of sources.{name}. "
                f"Sources in use: {', '.join(sorted(used)) or 'none'}."
            )
