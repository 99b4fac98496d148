"""A cell's Optuna study, and the sampler that `search.sampler` names for it.

A suggestion depends only on the seed and on the order of asks and tells, so a search that is
resumed or extended makes the suggestions of an unbroken one. No point is suggested twice.
"""

import inspect
import pkgutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import optuna
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler, QMCSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from lnrc.config.search import SearchConfig
from lnrc.config.settings import Params
from lnrc.config.space import Range
from lnrc.search.axes import Axis, grid
from lnrc.utils.digests import derive_seed, shuffled
from lnrc.utils.errors import InputError, explain, unknown
from lnrc.utils.metrics import METRICS

STARTUP_TRIALS = 3
"""TPE suggests at random until it has this many scores."""

BLIND = "random", "grid", "qmc"
"""The samplers that read no score."""

STATELESS = "tpe", "random", "grid"
"""The samplers that keep nothing between suggestions, and so get a new seed for each."""


def make_sampler(search: SearchConfig, seed: int, is_conditional: bool = False) -> BaseSampler:
    """Make a built-in sampler, or the one at an import path, with the seed if it takes one."""
    name, given = search.sampler_name, search.sampler_arguments
    # TPE's `multivariate` and `constant_liar` are Optuna 5's defaults, and not those of 4.
    tpe = {"n_startup_trials": STARTUP_TRIALS, "multivariate": True, "constant_liar": True}
    built_in: dict[str, tuple[Any, Mapping[str, object]]] = {
        "tpe": (TPESampler, tpe | {"group": is_conditional and given.get("multivariate", True)}),
        "random": (RandomSampler, {}),
        "grid": (RandomSampler, {}),
        "qmc": (QMCSampler, {"scramble": True, "warn_independent_sampling": False}),
    }
    if name.isidentifier() and name not in built_in:
        path = "Any other is an import path, such as optuna.samplers.GPSampler."
        raise InputError(f"{unknown('sampler', name, built_in)} {path}")
    kind, defaults = built_in.get(name) or (pkgutil.resolve_name(name), {})
    if "seed" in inspect.signature(kind).parameters:
        given["seed"] = derive_seed(seed, given["seed"]) if "seed" in given else seed
    if not isinstance(sampler := kind(**{**defaults, **given}), BaseSampler):
        raise InputError(f"{name} is not one of Optuna's samplers.")
    return sampler


class Study:
    """Suggests points of a search space by Optuna's ask and tell."""

    def __init__(
        self, axes: dict[str, Axis], starts: list[Params], seed: int, search: SearchConfig
    ) -> None:
        """`starts` are the points to try before the sampler is asked: the default, and any more."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._axes, self.starts, self._seed, self._search = axes, starts, seed, search
        self._grid = grid(axes)
        with self._blaming_sampler():
            sampler = make_sampler(search, seed)
        self._study = optuna.create_study(sampler=sampler, direction=direction(search.metric))
        self._points: list[Params] = []
        self._trials: list[optuna.Trial] = []

    def length(self, budget: int) -> int:
        """Count the trials of a search: its budget, unless the space has fewer points."""
        return budget if self._grid is None else min(budget, len(self._grid))

    def points_needing_no_score(self, budget: int) -> list[Params]:
        """List the points that will be tried whatever the scores, and so can be trained at once."""
        search = self._search
        if self._grid and len(self._grid) <= budget and not (search.timeout or search.patience):
            return self._grid
        count = len(self.starts)
        if search.sampler_name == "tpe":
            random = int(search.sampler_arguments.get("n_startup_trials", STARTUP_TRIALS) or 0)
            count = max(count, min(random, (search.patience or random) + 1))
        blind = Study(self._axes, self.starts, self._seed, search)
        return [blind.ask() for _ in range(min(self.length(budget), count))]

    def ask(self, recorded: Params | None = None) -> Params:
        """Suggest a point, the starts first, or replay the one that an earlier run recorded."""
        with self._blaming_sampler():
            if len(self._points) < len(self.starts):
                point = self._sample(recorded or self.starts[len(self._points)])
            elif recorded and self._search.sampler_name in STATELESS:
                point = self._sample(recorded)
            else:
                point = self._new_point()
            if recorded and any(recorded.get(name) != value for name, value in point.items()):
                point = self._replace(recorded)
        self._points.append(point)
        return point

    def tell(self, number: int, value: float | None, pruned_at: float | None = None) -> None:
        """Score a point. The sampler learns nothing from None, which means diverged."""
        with self._blaming_sampler():
            self._end(self._trials[number], value, pruned_at)

    def _new_point(self) -> Params:
        point = self._sample(None)
        if self._grid and (point in self._points or self._search.sampler_name == "grid"):
            untried = [each for each in self._grid if each not in self._points]
            return self._replace(untried[shuffled(len(untried), self._seed, len(self._points))[0]])
        return point

    def _replace(self, point: Params) -> Params:
        self._end(self._trials.pop(), None, None)
        return self._sample(point)

    def _sample(self, fixed: Params | None) -> Params:
        if fixed and self._axes:
            self._study.enqueue_trial({name: fixed[name] for name in self._axes if name in fixed})
        if self._search.sampler_name in STATELESS:
            seed = derive_seed(self._seed, len(self._points))
            is_conditional = any(axis.when for axis in self._axes.values())
            self._study.sampler = make_sampler(self._search, seed, is_conditional)
        self._trials.append(trial := self._study.ask())
        point: Params = {}
        for name, axis in self._axes.items():
            if axis.exists_at(point):
                point[name] = axis.nearest(_suggest(trial, name, axis.distribution))
        return point

    def _end(self, trial: optuna.Trial, value: float | None, pruned_at: float | None) -> None:
        state = TrialState.FAIL if value is None else TrialState.COMPLETE
        if value is not None and pruned_at:
            trial.report(value, step=round(100 * pruned_at))
            value, state = None, TrialState.PRUNED
        try:
            self._study.tell(trial, value, state)
        except RuntimeError as error:
            # A sampler that has covered its space calls `stop`, which only `optimize` allows.
            if "Study.stop" not in str(error):
                raise

    @contextmanager
    def _blaming_sampler(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
                yield
        except Exception as error:
            raise InputError(f"search.sampler: {explain(error)}") from error


def _suggest(trial: optuna.Trial, name: str, among: Any) -> Any:
    if isinstance(among, CategoricalDistribution):
        return trial.suggest_categorical(name, among.choices)
    suggest: Any = trial.suggest_int if isinstance(among, IntDistribution) else trial.suggest_float
    return suggest(name, among.low, among.high, step=among.step, log=among.log)


def direction(metric: str) -> Literal["minimize", "maximize"]:
    """Return Optuna's word for which way a metric is better."""
    return "minimize" if METRICS[metric].is_loss else "maximize"


def check_sampler(search: SearchConfig) -> None:
    """Try a sampler for a few trials, so that a missing package shows before any training."""
    axes = {name: Axis(name, Range(low=0, high=1, step=0.1), whole=False) for name in "xy"}
    study = Study(axes, [{"x": 0.5, "y": 0.5}], 0, search)
    for number in range(STARTUP_TRIALS):
        study.tell(number, float(study.ask()["x"] or 0))
