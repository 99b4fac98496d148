"""The folder `repeat/` of a sweep: a spec that runs it again, beside its plug-ins' source."""

import os
from collections.abc import Mapping
from pathlib import Path

import yaml

from lnrc.config.dataset import NAMED_VECTORS
from lnrc.config.spec_file import FILE_KEYS, Tree
from lnrc.utils import atomic

REPEAT, SPEC = "repeat", "spec.yaml"


def save_repeat(root: Path, spec: Tree, code: Mapping[str, Path]) -> None:
    """Write the folder. The data stays where it is, and the spec gives its relative path."""
    folder = root / REPEAT
    for dataset in spec["datasets"].values():
        for key in _files_of(dataset):
            dataset[key] = os.path.relpath(os.path.realpath(dataset[key]), folder.resolve())
    for name, path in code.items():
        atomic.write(folder / name, path.read_bytes())
    atomic.write(folder / SPEC, yaml.safe_dump(spec, allow_unicode=True, sort_keys=False))


def copy_repeat(root: Path, destination: Path) -> None:
    """Copy a sweep's folder, if it has one, so that its paths still lead to the data."""
    if (folder := root / REPEAT).joinpath(SPEC).exists():
        spec = yaml.safe_load((folder / SPEC).read_bytes())
        for dataset in spec["datasets"].values():
            dataset |= {key: folder / dataset[key] for key in _files_of(dataset)}
        code = {str(path.relative_to(folder)): path for path in folder.rglob("*.py")}
        save_repeat(destination, spec, code)


def _files_of(dataset: Tree) -> list[str]:
    return [key for key in FILE_KEYS if dataset.get(key) not in (None, *NAMED_VECTORS)]
