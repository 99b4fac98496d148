"""The README's sweep on one core: under the defaults, by the dev labels, and in bfloat16.

Usage: python benchmarks/whole_sweep.py QQP_FOLDER VECTORS

The sweep has one seed and two epochs, and runs in the command's own process. The contenders take
turns. Tokens and vectors are cached beforehand, and label models are not.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

TURNS = 2
CONTENDERS = "search.selection=posterior", "search.selection=labels", "precision=bfloat16"


def sweep(cache: Path, *arguments: object) -> dict[str, float]:
    """Run `lnrc sweep`. Returns its seconds and its peak memory."""
    shutil.rmtree(cache / "label-models", ignore_errors=True)
    command = [sys.executable, "-m", "lnrc", "sweep", *map(str, arguments)]
    environment, start = os.environ | {"LNRC_CACHE": str(cache)}, time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The sweep failed.")
    return {"seconds": time.perf_counter() - start, "GB": usage.ru_maxrss / 1e6}


def compare(qqp: Path, vectors: Path) -> None:
    """Print each contender's time and memory, and how many times as fast it is as the first."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    files = {split: str(qqp / f"{split}.csv.gz") for split in ("train", "dev", "test")}
    spec = {
        "datasets": {"QQP": files | {"train_size": 10_000, "vectors": str(vectors)}},
        "noise_rates": [0.4],
        "methods": ["standard", {"name": "curriculum", "params": {"k": 2}}],
        "epochs": 2,
        "resources": {"executor": "local"},
    }
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), []
        (file := scratch / "qqp.yaml").write_text(yaml.safe_dump(spec))
        sweep(scratch / "cache", file, "--dry-run")
        for turn in range(TURNS):
            for setting in CONTENDERS:
                found = sweep(scratch / "cache", file, setting, "--out", scratch / str(len(rows)))
                rows.append({"contender": setting, "turn": turn} | found)
    table = pd.DataFrame(rows)
    table["speedup"] = table.groupby("turn").seconds.transform("first") / table.seconds
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    compare(*(Path(each).resolve() for each in sys.argv[1:]))
