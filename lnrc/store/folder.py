"""A sweep folder. It holds no absolute path, and a run exists once its JSON record does."""

import json
import shutil
import time
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from lnrc.config.settings import Record
from lnrc.store.cells import CellRecord
from lnrc.store.migrations import migrate_cell, migrate_manifest, migrate_run
from lnrc.store.records import FORMAT, Manifest, PausedRun, RunRecord
from lnrc.store.repeat import REPEAT
from lnrc.utils import atomic
from lnrc.utils.arrays import Arrays
from lnrc.utils.cache import read_arrays, write_arrays
from lnrc.utils.digests import DIGEST_LENGTH, digest
from lnrc.utils.errors import DamagedRecordError, InputError
from lnrc.utils.metrics import METRICS, jackknife, score

R = TypeVar("R", bound=Record)

_OWN_NAMES = (
    "results.csv", "report", "trainings", "cells", "weights", "checkpoints", "tensorboard",
    "studies.log", "trials.csv", "paused", "logs", REPEAT,
)  # fmt: skip
# In the order in which a merge copies them. The record goes last, since it implies the others.
RUN_FILES = {
    "weights": "weights/{}.safetensors",
    "arrays": "trainings/{}.npz",
    "checkpoint": "checkpoints/{}.pt",
    "log": "logs/{}.log",
    "paused": "paused/{}.json",
    "run": "trainings/{}.json",
}
_FILES = RUN_FILES | {"cell": "cells/{}.json"}
_MIGRATIONS = {
    Manifest: migrate_manifest,
    CellRecord: migrate_cell,
    RunRecord: migrate_run,
    PausedRun: migrate_run,
}
_HEARTBEAT_SECONDS = 60
_RETRAIN = "Delete it and run the sweep again, which redoes only what is missing."


@dataclass(frozen=True)
class RunResult:
    """All that a finished run leaves: its record, its predictions and loss table, its weights."""

    record: RunRecord
    arrays: Arrays
    weights: bytes | None
    """What the learner exported for its best epoch, as safetensors."""


class SweepFolder:
    """Reads and writes the files of one sweep."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self.tensorboard = self.root / "tensorboard"
        self.studies = self.root / "studies.log"
        self._manifest = self.root / "sweep.json"
        self._running = self.root / ".running"
        self._ledger = self.root / "trainings.log"

    def check_usable(self) -> None:
        """Refuse a folder that holds something other than a sweep of a known format."""
        if self._manifest.exists():
            self.manifest()
        elif self.root.is_file():
            raise InputError(f"{self.root} is a file. Give --out a new or an empty folder.")
        elif not self._ledger.exists():
            for name in _OWN_NAMES:
                if (self.root / name).exists():
                    raise InputError(
                        f"{self.root} is not a sweep folder, and a sweep would overwrite its "
                        f"{name}. Give --out a new or an empty folder."
                    )

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Lock the folder against other sweeps. The system lifts the lock if the process dies."""
        lock = FileLock(self.root / ".lock", blocking=False)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another sweep is running in {self.root}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.root}: {error.strerror}.") from None
        try:
            self._ledger.touch()
            for folder in ("trainings", "cells", "weights", "checkpoints", "paused"):
                for partial in (self.root / folder).glob(f".*{atomic.PARTIAL}"):
                    partial.unlink()
            yield
        finally:
            lock.release()

    def manifest(self) -> Manifest:
        """Read `sweep.json`, which lists the cells that the latest command asked for."""
        if not self._manifest.is_file():
            raise InputError(
                f"{self.root} is not a sweep folder: it has no sweep.json. "
                "Give the folder that `lnrc sweep` had as --out."
            )
        # A damaged one is named by `_read`.
        with suppress(ValueError, KeyError, TypeError):
            if (version := int(json.loads(self._manifest.read_bytes())["format"])) > FORMAT:
                known = f"has format {version}, and this lnrc reads up to {FORMAT}"
                raise InputError(f"{self.root} {known}. Upgrade lnrc.")
        return _read(self._manifest, Manifest)

    def save_manifest(self, manifest: Manifest) -> None:
        """Replace `sweep.json`. The runs of earlier specs stay."""
        _write(self._manifest, manifest)

    def cell(self, key: str) -> CellRecord | None:
        """Read a cell's record, if it has begun."""
        path = self._path("cell", key)
        return _read(path, CellRecord) if path.exists() else None

    def save_cell(self, key: str, record: CellRecord) -> None:
        """Replace a cell's record."""
        _write(self._path("cell", key), record)

    def run(self, key: str) -> RunRecord | None:
        """Read a run's record, if the run has finished."""
        path = self._path("run", key)
        return _read(path, RunRecord) if path.exists() else None

    def has_run(self, key: str) -> bool:
        """Whether a run has finished."""
        return self._path("run", key).exists()

    def has_arrays(self, key: str) -> bool:
        """Whether a run has finished and has its arrays, as one in a `--keep` copy has not."""
        return self.has_run(key) and self._path("arrays", key).exists()

    def save_run(self, key: str, result: RunResult) -> None:
        """Store a finished run. Its record goes last, so that a record implies the other files."""
        write_arrays(self._path("arrays", key), result.arrays)
        if result.weights is not None:
            atomic.write(self._path("weights", key), result.weights)
        _write(self._path("run", key), result.record)
        self.drop_checkpoint(key)
        self._path("paused", key).unlink(missing_ok=True)
        with self._ledger.open("a") as ledger:
            print(key, file=ledger)

    def progress(self, key: str) -> RunRecord | PausedRun:
        """Read the epochs of a run that has finished or reached a rung. Any other has none."""
        with suppress(FileNotFoundError):
            return self.run(key) or _read(self._path("paused", key), PausedRun)
        return PausedRun(epochs=[], seconds=0)

    def pause_run(self, key: str, run: PausedRun) -> None:
        """Store a run that has reached a rung."""
        _write(self._path("paused", key), run)

    def with_all_metrics(self, run: RunRecord, key: str) -> RunRecord:
        """Add the metrics that a run's release did not record, if its predictions are here."""
        if run.test is not None and METRICS.keys() - run.test.keys():
            with suppress(OSError, ValueError, KeyError):
                arrays = read_arrays(self._path("arrays", key))
                found = score(arrays["test_log_odds"], arrays["test_labels"]) or {}
                return run.model_copy(update={"test": found | run.test})
        return run

    def with_test_blocks(self, run: RunRecord, metrics: Iterable[str]) -> RunRecord:
        """Add what paired tests of some metrics need, if the folder has the run's predictions."""
        # Accuracy is tested pair by pair, from `test_correct`.
        if wanted := sorted({*metrics} - {"accuracy", *run.test_blocks}) if run.test else []:
            with suppress(OSError, ValueError, KeyError):
                arrays = read_arrays(self._path("arrays", digest(run.recipe)))
                given = arrays["test_log_odds"], arrays["test_labels"]
                found = {metric: jackknife(*given, metric) for metric in wanted}
                return run.model_copy(update={"test_blocks": run.test_blocks | found})
        return run

    def on_other_seeds(self, key: str, seeds: Iterable[int]) -> list[str]:
        """Return the keys of a run on some seeds, if its stages do not depend on the seed."""
        run = self.run(key)
        return [digest(run.recipe | {"seed": seed}) for seed in seeds] if run else []

    def weights(self, record: RunRecord) -> bytes:
        """Read a winner's weights."""
        path = self._path("weights", digest(record.recipe))
        if self.has_lost_weights(path.stem):
            raise InputError(f"{path} is missing. Run the sweep again, which trains only that run.")
        if not path.is_file():
            raise InputError(
                f"{path} is missing: only winners' weights are kept. Delete "
                f"{self._path('run', path.stem)} and run the sweep again."
            )
        if not _is_whole(path):
            raise InputError(f"{path} is damaged. Run the sweep again, which trains only that run.")
        return path.read_bytes()

    def has_lost_weights(self, key: str) -> bool:
        """Whether a run was trained in this folder, and its weights were deleted when it lost."""
        if self._path("weights", key).exists():
            return False
        # A copy from `--keep` has neither weights nor predictions, and stays as it is.
        with (
            suppress(OSError, zipfile.BadZipFile),
            zipfile.ZipFile(self._path("arrays", key)) as arrays,
        ):
            return "dev_log_odds.npy" in arrays.namelist()
        return False

    def drop_damaged_runs(self) -> list[Path]:
        """Forget each run whose weights or arrays are cut short, and return those files."""
        paths = *self._every("weights"), *self._every("arrays")
        damaged = [path for path in paths if not _is_whole(path)]
        for path in damaged:
            self._path("run", path.stem).unlink(missing_ok=True)
            path.unlink()
        return damaged

    def loss_table(self, key: str) -> NDArray[np.float32]:
        """Read the margins of a Standard run, by epoch and pair."""
        if (table := self.stored_table(key)) is None:
            raise self._lost_table(key)
        return table

    def checkpoint(self, key: str) -> bytes | None:
        """Read an unfinished run's checkpoint, if it has one."""
        path = self._path("checkpoint", key)
        return path.read_bytes() if path.exists() else None

    def save_checkpoint(self, key: str, state: bytes) -> None:
        """Replace a run's checkpoint."""
        atomic.write(self._path("checkpoint", key), state)

    def drop_checkpoint(self, key: str) -> None:
        """Delete a run's checkpoint, if it has one."""
        self._path("checkpoint", key).unlink(missing_ok=True)

    def drop_checkpoints(self) -> None:
        """Delete every checkpoint."""
        shutil.rmtree(self.root / "checkpoints", ignore_errors=True)

    def winners(self, ignoring: Container[str]) -> set[str]:
        """Return the keys of the runs that won in any stored cell but those in `ignoring`."""
        paths = (path for path in self._every("cell") if path.stem not in ignoring)
        return {key for path in paths for key in _read(path, CellRecord).winners}

    def keep_weights(self, keys: Container[str]) -> None:
        """Delete the weights of every run that is not among `keys`."""
        for path in self._every("weights"):
            if path.stem not in keys:
                path.unlink()

    def log(self, key: str) -> Path:
        """Locate a run's log."""
        return self._path("log", key)

    def note_running(self, counts: Mapping[str, int]) -> None:
        """Store how many runs each cell has under way, for `lnrc status` in another process."""
        if counts:
            self._running.write_text(json.dumps(counts))
        else:
            self._running.unlink(missing_ok=True)

    def running(self) -> dict[str, int]:
        """Return each cell's runs under way, or none if the counts are over a minute old."""
        with suppress(OSError, ValueError):
            if time.time() - self._running.stat().st_mtime < _HEARTBEAT_SECONDS:
                return dict(json.loads(self._running.read_bytes()))
        return {}

    def count_runs(self) -> int:
        """Count the runs that ever finished here, repeats included."""
        lines = self._ledger.read_text(errors="replace").split() if self._ledger.exists() else []
        # A full disk can leave half a line.
        logged = [line for line in lines if len(line) == DIGEST_LENGTH]
        return len(logged) + len({path.stem for path in self._every("run")}.difference(logged))

    def stored_table(self, key: str) -> NDArray[np.float32] | None:
        """Read a run's loss table, if it has one. Only warm-ups do."""
        path = self._path("arrays", key)
        try:
            return read_arrays(path).get("loss_table") if path.exists() else None
        except (OSError, ValueError):
            raise self._lost_table(key) from None

    def _lost_table(self, key: str) -> DamagedRecordError:
        return DamagedRecordError(
            f"The loss table in {self._path('arrays', key)} is damaged or missing. "
            f"Delete {self._path('run', key)} and run the sweep again."
        )

    def _path(self, kind: str, key: str) -> Path:
        return self.root / _FILES[kind].format(key)

    def _every(self, kind: str) -> Iterator[Path]:
        return self.root.glob(_FILES[kind].format("*"))


def _is_whole(path: Path) -> bool:
    """Check a file of arrays against its own table of contents, without reading the arrays."""
    if path.suffix == ".npz":
        return zipfile.is_zipfile(path)
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _read(path: Path, kind: type[R]) -> R:
    try:
        values = _MIGRATIONS[kind](json.loads(path.read_bytes()))
        return kind.model_validate(values, context="stored")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamagedRecordError(f"{path} is damaged. {_RETRAIN}") from None


def _write(path: Path, record: Record) -> None:
    atomic.write(path, record.model_dump_json(indent=1) + "\n")
