"""A cell's Optuna study.

Each suggestion has a seed of its own and sees only the scores before it, so a search that is
resumed or extended makes the suggestions of an unbroken one. The cell's record is the durable
state; the journal, which is for Optuna's own tools, is written anew from it on every run.
"""

from pathlib import Path

import optuna
from optuna.storages import BaseStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from lnrc.keys import derive_seed, shuffled
from lnrc.search.space import Axis, grid
from lnrc.settings import Params

_STARTUP_TRIALS = 3


def new_journal(path: Path) -> BaseStorage:
    """Start an empty journal. Unlike SQLite, it cannot be locked by a reader."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    path.unlink(missing_ok=True)
    path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
    return JournalStorage(JournalFileBackend(str(path)))


class Study:
    """Suggests a point, is told its score, and so on in turn."""

    def __init__(
        self, name: str, storage: BaseStorage, axes: dict[str, Axis], first: Params, seed: int
    ) -> None:
        self._study = optuna.create_study(study_name=name, storage=storage, direction="maximize")
        self._axes, self._first, self._seed = axes, first, seed
        self._points: list[Params] = []

    @property
    def exhausted(self) -> bool:
        """Whether every point of the space has been suggested."""
        return self._untried() == []

    def ask(self, recorded: Params | None = None) -> Params:
        """Suggest a point, or replay the one that an earlier run recorded."""
        index = len(self._points)
        fixed = recorded if recorded is not None else self._forced()
        if fixed is not None and self._axes:
            self._study.enqueue_trial({name: fixed[name] for name in self._axes})
        self._study.sampler = optuna.samplers.TPESampler(
            seed=derive_seed(self._seed, index), n_startup_trials=_STARTUP_TRIALS
        )
        trial = self._study.ask({name: axis.distribution for name, axis in self._axes.items()})
        point = {name: axis.nearest(trial.params[name]) for name, axis in self._axes.items()}
        self._points.append(point)
        return point

    def tell(self, score: float | None) -> None:
        """Score the latest point. None means that its training diverged."""
        state = TrialState.FAIL if score is None else TrialState.COMPLETE
        self._study.tell(len(self._points) - 1, score, state)

    def _forced(self) -> Params | None:
        """Begin with the default. After a repeat, which TPE is prone to, try something new."""
        if not self._points:
            return self._first
        if self._points[-1] in self._points[:-1] and (untried := self._untried()):
            return untried[int(shuffled(len(untried), self._seed, len(self._points))[0])]
        return None

    def _untried(self) -> list[Params] | None:
        points = grid(self._axes)
        return None if points is None else [p for p in points if p not in self._points]
