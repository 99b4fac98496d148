"""The part of `training.py` that times the README's sweep against an earlier commit, on one core.

The sweep has one seed and two epochs, and runs in the command's own process. The contenders take
turns, each with its tokens and vectors cached. An earlier commit's dependencies must be installed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT, TURNS = Path(__file__).parent.parent, 2


def check_out(commit: str, folder: Path) -> Path:
    """Lay a commit's source out as the installed package, and return the path to import it from."""
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    for part in ("analysis", "sweeps"):
        (folder / part).rename(folder / "lnrc" / part)
    return folder


def sweep(source: Path, *arguments: object) -> dict[str, float]:
    """Run `lnrc sweep` from some source. Returns its seconds and its peak memory."""
    command = [sys.executable, "-m", "lnrc", "sweep", *map(str, arguments)]
    environment, start = os.environ | {"LNRC_CACHE": str(source / "cache")}, time.perf_counter()
    process = subprocess.Popen(command, cwd=source, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The sweep failed.")
    return {"seconds": time.perf_counter() - start, "GB": usage.ru_maxrss / 1e6}


def compare_with(commit: str, qqp: Path, vectors: Path) -> None:
    """Print each contender's time and memory, and how many times as fast it is as the commit."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    files = {split: str(qqp.resolve() / f"{split}.csv.gz") for split in ("train", "dev", "test")}
    spec = {
        "datasets": {"QQP": files | {"train_size": 10_000, "vectors": str(vectors.resolve())}},
        "noise_rates": [0.4],
        "methods": ["standard", {"name": "curriculum", "params": {"k": 2}}],
        "epochs": 2,
        "resources": {"executor": "local"},
    }
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), []
        (file := scratch / "qqp.yaml").write_text(yaml.safe_dump(spec))
        old, new = check_out(commit, scratch / "old"), check_out("HEAD", scratch / "new")
        contenders = {
            commit: (old, []),
            "HEAD": (new, []),
            "HEAD, by the dev labels": (new, ["search.selection=labels"]),
            "HEAD, in bfloat16": (new, ["precision=bfloat16"]),
        }
        for source in (old, new):
            sweep(source, file, "--dry-run")
        for turn in range(TURNS):
            for label, (source, keys) in contenders.items():
                found = sweep(source, file, *keys, "--out", scratch / f"run-{len(rows)}")
                rows.append({"contender": label, "turn": turn} | found)
    table = pd.DataFrame(rows)
    table["speedup"] = table.groupby("turn").seconds.transform("first") / table.seconds
    print(table.round(2).to_string(index=False))
