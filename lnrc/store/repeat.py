"""The folder `repeat/` of a sweep: specs that run it again, beside its plug-ins' source."""

import os
from collections.abc import Mapping
from pathlib import Path

import yaml

from lnrc.config.dataset import NAMED_VECTORS
from lnrc.config.spec_file import FILE_KEYS, Tree
from lnrc.utils import atomic

REPEAT, SPEC, WINNERS = "repeat", "spec.yaml", "winners.yaml"


def save_repeat(folder: Path, spec: Tree, code: Mapping[str, Path]) -> None:
    """Write a spec and its code. The data stays where it is, and the spec has its relative path."""
    for name, path in code.items():
        atomic.write(folder / name, path.read_bytes())
    _save(folder / SPEC, spec)


def save_winners(folder: Path, winners: Tree) -> None:
    """Write a folder's spec again, if it has one, with the values that its searches have chosen."""
    if (folder / SPEC).exists():
        _save(folder / WINNERS, _load(folder / SPEC) | {"winners": winners})


def copy_repeat(folder: Path, destination: Path) -> None:
    """Copy a folder's specs and code, so that the specs' paths still lead to the data."""
    for path in [*folder.rglob("*.py")]:
        atomic.write(destination / path.relative_to(folder), path.read_bytes())
    for path in [*folder.rglob(SPEC), *folder.rglob(WINNERS)]:
        _save(destination / path.relative_to(folder), _load(path))


def _load(path: Path) -> Tree:
    spec: Tree = yaml.safe_load(path.read_bytes())
    for dataset in spec["datasets"].values():
        dataset |= {key: path.parent / dataset[key] for key in _files_of(dataset)}
    return spec


def _save(path: Path, spec: Tree) -> None:
    for dataset in spec["datasets"].values():
        for key in _files_of(dataset):
            dataset[key] = os.path.relpath(os.path.realpath(dataset[key]), path.parent.resolve())
    atomic.write(path, yaml.safe_dump(spec, allow_unicode=True, sort_keys=False))


def _files_of(dataset: Tree) -> list[str]:
    return [key for key in FILE_KEYS if dataset.get(key) not in (None, *NAMED_VECTORS)]
