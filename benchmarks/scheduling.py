"""What a sweep costs besides its trainings.

Usage: python benchmarks/scheduling.py                       342 cells, trained tiny
       python benchmarks/scheduling.py waiting               runs that only wait, against plain Tune
       python benchmarks/scheduling.py SPEC DIR [KEY=VALUE]  a real sweep, against its dry run

A trial's overhead is the time for which a slot did not train, start-up and report included, divided
by the number of trainings. Each sweep runs in a process of its own.
"""

import json
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import psutil
import waiting
import yaml
from joblib import cpu_count

import lnrc
from lnrc.methods import METHODS

TINY = {"source": "synthetic", "dev_size": 20, "test_size": 20, "vector_size": 4}
SHAPE = {
    "datasets": {f"set{index}": TINY | {"train_size": 20 + index} for index in range(6)},
    "noise_rates": [0, 0.1, 0.2, 0.3, 0.4],
    "methods": list(METHODS),
    "model": {"hidden": 2},
    "epochs": 2,
}


@dataclass(frozen=True)
class Run:
    """One sweep, from the start of its command to the end."""

    trials: int
    trainings: int
    seconds: float
    training_seconds: float
    driver_bytes: int

    @property
    def overhead(self) -> float:
        """The idle seconds of all slots, for each training."""
        return (cpu_count() * self.seconds - self.training_seconds) / self.trainings


def run(spec: str, out: Path, overrides: list[str]) -> Run:
    """Run a sweep, and watch the memory of its driver."""
    out.mkdir(parents=True, exist_ok=True)
    earlier = set(out.glob("trainings/*.json"))
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "lnrc", "sweep", spec, *overrides, "--out", out]
    log = out.with_name(f"{out.name}.log")
    with log.open("wb") as said:
        driver = psutil.Popen(command, stdout=said, stderr=said)
    while driver.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, driver.memory_info().rss)
        time.sleep(0.2)
    seconds = time.perf_counter() - start
    if driver.returncode:
        sys.exit(f"The sweep failed:\n{log.read_text()[-2000:]}")
    new = [json.loads(p.read_bytes()) for p in set(out.glob("trainings/*.json")) - earlier]
    trials = sum(len(json.loads(p.read_bytes())["trials"]) for p in out.glob("cells/*.json"))
    return Run(trials, len(new), seconds, sum(record["seconds"] for record in new), peak)


def tiny_sweeps(folder: Path) -> None:
    """Compare one trial in each cell with ten times as many in all."""
    spec = folder / "spec.yaml"
    spec.write_text(yaml.safe_dump(SHAPE))
    # Standard and Forward have nothing to search, so the others need 14 trials, not 10.
    runs = [run(str(spec), folder / f"out{n}", [f"trials={n}"]) for n in (1, 14)]
    for each in runs:
        print(
            f"{each.trials:,} trials, {each.trainings:,} trainings: {each.seconds:.0f} s, "
            f"{each.overhead:.3f} s of overhead each, driver {each.driver_bytes / 1e6:.0f} MB"
        )
    few, many = runs
    count, duration = many.trials / few.trials, many.seconds / few.seconds
    print(f"{count:.1f}× the trials take {duration:.1f}× as long.")
    start = time.perf_counter()
    page = lnrc.report(folder / "out14")
    share = (time.perf_counter() - start) / many.seconds
    print(f"The report takes {share:.1%} of that, and its page {page.stat().st_size / 1e6:.1f} MB.")


def waiting_sweeps(folder: Path) -> None:
    """Show how busy one cell keeps eight slots, and what a trial costs beside plain Ray Tune."""
    spans = waiting.with_lnrc(folder / "busy", trials=64, slots=8, seconds=6)
    print(f"64 trials of 3 to 9 s keep 8 slots {waiting.busy_share(spans, 8):.1%} busy.")
    searches = {
        "lnrc": waiting.with_lnrc,
        "plain Tune, training the same network": partial(waiting.with_tune, trains=True),
        "plain Tune, doing nothing": partial(waiting.with_tune, trains=False),
    }
    costs: dict[str, list[float]] = {name: [] for name in searches}
    for turn, (name, search) in enumerate([*searches.items()] * 3):
        spans = search(folder / str(turn), trials=100, slots=1, seconds=0)
        costs[name].append(waiting.seconds_a_trial(spans))
    for name, seconds in costs.items():
        ratio = median(costs["lnrc"]) / median(seconds)
        print(f"A trial in {name}: {median(seconds):.3f} s. lnrc takes {ratio:.2f} times that.")


def real_sweep(spec: str, out: Path, overrides: list[str]) -> None:
    """Compare a sweep with its estimate."""
    forecast = lnrc.dry_run(spec, overrides, out=out)
    done = run(spec, out, overrides)
    busy = done.training_seconds / (forecast.at_once * done.seconds)
    print(f"{done.trainings} trainings took {done.seconds / 60:.1f} minutes.")
    print(f"The slots trained for {busy:.1%} of that time.")
    print(f"The estimate was {forecast.hours * 3600 / done.seconds:.2f} times the real time.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            with tempfile.TemporaryDirectory() as scratch:
                tiny_sweeps(Path(scratch))
        case ["waiting"]:
            with tempfile.TemporaryDirectory() as scratch:
                waiting_sweeps(Path(scratch))
        case [spec, out, *overrides]:
            real_sweep(spec, Path(out), overrides)
        case _:
            sys.exit(__doc__)
