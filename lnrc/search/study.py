"""A cell's Optuna study.

Each suggestion has a seed of its own and sees only the scores before it, so a search that is
resumed or extended makes the suggestions of an unbroken one. No point is suggested twice.
"""

import optuna
from optuna.trial import TrialState

from lnrc.config.settings import Params
from lnrc.search.axes import Axis, grid
from lnrc.utils.seeds import derive_seed, shuffled

_STARTUP_TRIALS = 3


class Study:
    """Suggests points of a search space by Optuna's ask and tell, one at a time."""

    def __init__(self, axes: dict[str, Axis], first: Params, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(direction="maximize")
        self._axes, self._first, self._seed = axes, first, seed
        self._points: list[Params] = []
        self._trial_number = 0

    def length(self, budget: int) -> int:
        """Count the trials of a search: its budget, unless the space has fewer points."""
        points = grid(self._axes)
        return budget if points is None else min(budget, len(points))

    def certain(self, budget: int) -> list[Params]:
        """List the points that will be tried whatever the scores, and so can be trained at once."""
        points = grid(self._axes)
        if points is not None and len(points) <= budget:
            return points
        blind = Study(self._axes, self._first, self._seed)
        for _ in range(min(budget, _STARTUP_TRIALS)):
            blind.ask()
            blind.tell(None)
        return blind._points

    def ask(self, recorded: Params | None = None) -> Params:
        """Suggest a point, the default first, or replay the one that an earlier run recorded."""
        point = self._sample(recorded or (None if self._points else self._first))
        if point in self._points and (points := grid(self._axes)):
            self.tell(None)
            untried = [each for each in points if each not in self._points]
            point = self._sample(untried[shuffled(len(untried), self._seed, len(self._points))[0]])
        self._points.append(point)
        return point

    def tell(self, score: float | None) -> None:
        """Score the latest point. The sampler learns nothing from None, which means diverged."""
        state = TrialState.FAIL if score is None else TrialState.COMPLETE
        self._study.tell(self._trial_number, score, state)

    def _sample(self, fixed: Params | None) -> Params:
        if fixed and self._axes:
            self._study.enqueue_trial({name: fixed[name] for name in self._axes})
        self._study.sampler = optuna.samplers.TPESampler(
            seed=derive_seed(self._seed, len(self._points)), n_startup_trials=_STARTUP_TRIALS
        )
        trial = self._study.ask({name: axis.distribution for name, axis in self._axes.items()})
        self._trial_number = trial.number
        return {name: axis.nearest(trial.params[name]) for name, axis in self._axes.items()}
