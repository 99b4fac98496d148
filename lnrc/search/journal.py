"""The studies as a file for Optuna's own tools. A sweep writes it and never depends on it.

A journal only grows, and readers take no lock, so a dashboard cannot disturb a sweep.
"""

from pathlib import Path

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from lnrc.search.plan import Cell
from lnrc.store.records import Trial


class Journal:
    """Copies the trials of the cells' records into Optuna's journal file."""

    def __init__(self, path: Path) -> None:
        # A sweep that was killed may have left its lock, and half a line.
        path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
        if path.exists() and not path.read_bytes().endswith(b"\n"):
            path.unlink()
        try:
            self._storage = JournalStorage(JournalFileBackend(str(path)))
        except (ValueError, KeyError, TypeError):
            path.unlink()
            self._storage = JournalStorage(JournalFileBackend(str(path)))
        self._studies: dict[str, optuna.Study] = {}

    def publish(self, key: str, cell: Cell, trials: list[Trial]) -> None:
        """Add those of a cell's trials that its study lacks."""
        if key not in self._studies:
            place = cell.place
            point = f" {place.varies}={place.params[place.varies]}" if place.varies else ""
            name = f"{place.dataset} noise={place.noise.tag} {place.method}{point} {key[:6]}"
            self._studies[key] = optuna.create_study(
                study_name=name, storage=self._storage, direction="maximize", load_if_exists=True
            )
        study, axes = self._studies[key], cell.space.axes
        for trial in trials[len(study.get_trials(deepcopy=False)) :]:
            finished = optuna.trial.create_trial(
                state=TrialState.FAIL if trial.dev_accuracy is None else TrialState.COMPLETE,
                value=trial.dev_accuracy,
                params={name: trial.params[name] for name in axes},
                distributions={name: axis.distribution for name, axis in axes.items()},
                user_attrs={"training": trial.training},
            )
            study.add_trial(finished)
