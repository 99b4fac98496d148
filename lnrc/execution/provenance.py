"""What it takes to repeat a sweep: its resolved spec, its plug-ins' source, and where it ran."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import torch
from pydantic_core import to_jsonable_python

from lnrc.config.dataset import NAMED_PAIRS
from lnrc.config.spec import Spec
from lnrc.config.spec_file import Tree
from lnrc.plugins.registry import source_files
from lnrc.training.hardware import usable_cores

_LIBRARIES = (
    "lnrc", "torch", "ray", "optuna", "numpy", "scipy", "scikit-learn", "nltk", "jieba",
    "transformers", "sentence-transformers",
)  # fmt: skip


def environment() -> dict[str, str]:
    """Name the versions of the libraries that decide a result, and this machine's hardware."""
    found = {"Python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    found["Processor"] = f"{processor}, {usable_cores()} cores"
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        cards = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout
        found["GPUs"] = ", ".join(cards.splitlines())
    return found


def resolved(tree: Tree, spec: Spec) -> tuple[Tree, dict[str, Path]]:
    """Return a spec with its defaults spelt out, and the plug-ins' files, which it names bare."""
    files: dict[str, Path] = {}

    def with_own_code(entry: Any) -> Any:
        if isinstance(entry, list):
            return [*map(with_own_code, entry)]
        if isinstance(entry, dict):
            return entry | {k: with_own_code(entry[k]) for k in ("name", "model") if entry.get(k)}
        own, (path, _, member) = source_files(entry), entry.partition(".py")
        # Two plug-ins may have one file name, and then the second stays where it is.
        if any(files.setdefault(name, file) != file for name, file in own.items()):
            return entry
        return f"{Path(path).name}.py{member}" if f"{path}.py" in map(str, own.values()) else entry

    result: Tree = to_jsonable_python(tree)
    result |= {key: with_own_code(result[key]) for key in ("methods", "model") if result.get(key)}
    noises = result.get("noise_rates")
    for noise in noises if isinstance(noises, list) else [noises]:
        if isinstance(noise, dict) and "name" in noise:
            noise["name"] = with_own_code(noise["name"])
    result["search"] = spec.search.model_dump(mode="json", exclude_none=True)
    for name, dataset in spec.datasets.items():
        unnamed = set() if dataset.source in NAMED_PAIRS else {"source"}
        result["datasets"][name] = dataset.model_dump(
            mode="json", exclude=unnamed, exclude_none=True
        )
    return result, files
