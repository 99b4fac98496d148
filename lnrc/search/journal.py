"""The studies as a file for Optuna's own tools. A sweep writes it and never depends on it.

A journal only grows, and readers take no lock, so a dashboard cannot disturb a sweep.
"""

from datetime import timedelta
from itertools import takewhile
from pathlib import Path

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial, TrialState

from lnrc.search.plan import Cell
from lnrc.search.study import direction
from lnrc.store.cells import Trial

_STATES = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
    "diverged": TrialState.FAIL,
}


class Journal:
    """Copies the trials of the cells' records into Optuna's journal file."""

    def __init__(self, path: Path) -> None:
        # A sweep that was killed may have left its lock, and half a line.
        path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
        if path.exists() and not path.read_bytes().endswith(b"\n"):
            path.unlink()
        try:
            self._storage = _open_journal(path)
        except (ValueError, KeyError, TypeError):
            path.unlink()
            self._storage = _open_journal(path)
        self._studies: dict[str, optuna.Study] = {}

    def publish(self, key: str, cell: Cell, trials: list[Trial]) -> None:
        """Add a cell's trials that have ended, up to the first that has not."""
        ended = list(takewhile(lambda trial: trial.state != "running", trials))
        if key not in self._studies:
            self._studies[key] = self._open(key, cell)
        published = self._studies[key].get_trials(deepcopy=False)
        if any(a.state != _STATES[b.state] for a, b in zip(published, ended, strict=False)):
            # A larger budget can revive a pruned trial, and a second attempt a failed one.
            optuna.delete_study(study_name=self._studies[key].study_name, storage=self._storage)
            self._studies[key], published = self._open(key, cell), []
        for trial in ended[len(published) :]:
            self._studies[key].add_trial(_as_optuna(trial, cell))

    def _open(self, key: str, cell: Cell) -> optuna.Study:
        place = cell.place
        point = f" {place.varies}={place.params[place.varies]}" if place.varies else ""
        return optuna.create_study(
            study_name=f"{place.dataset} noise={place.noise.tag} {place.method}{point} {key[:6]}",
            storage=self._storage,
            direction=direction(cell.search.metric),
            load_if_exists=True,
        )


def _open_journal(path: Path) -> JournalStorage:
    # The default lock is a symbolic link, which Windows and some network drives refuse.
    return JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path))))


def _as_optuna(trial: Trial, cell: Cell) -> FrozenTrial:
    axes = {name: axis for name, axis in cell.space.axes.items() if name in trial.params}
    frozen = optuna.trial.create_trial(
        state=_STATES[trial.state],
        value=trial.value,
        params={name: trial.params[name] for name in axes},
        distributions={name: axis.distribution for name, axis in axes.items()},
        user_attrs={"trainings": trial.trainings},
        intermediate_values={n: v for n, v in enumerate(trial.curve, 1) if v is not None},
    )
    assert frozen.datetime_complete is not None
    frozen.datetime_start = frozen.datetime_complete - timedelta(seconds=trial.seconds or 0)
    return frozen
