"""Optuna's samplers, by the names that `search.sampler` gives them."""

import inspect
import pkgutil

from optuna.samplers import BaseSampler, QMCSampler, RandomSampler, TPESampler

from lnrc.utils.errors import InputError, unknown

STARTUP_TRIALS = 3
"""TPE suggests at random until it has this many scores."""

BLIND = "random", "grid", "qmc"
"""The samplers that read no score."""

STATELESS = "tpe", "random", "grid"
"""The samplers that keep nothing between suggestions, and so get a new seed for each."""


def make_sampler(name: str, seed: int) -> BaseSampler:
    """Make a built-in sampler, or the one at an import path, with the seed if it takes one."""
    if name == "tpe":
        # These two are Optuna 5's defaults, and not those of 4.
        return TPESampler(
            seed=seed, n_startup_trials=STARTUP_TRIALS, multivariate=True, constant_liar=True
        )
    if name in ("random", "grid"):
        return RandomSampler(seed)
    if name == "qmc":
        return QMCSampler(seed=seed, scramble=True, warn_independent_sampling=False)
    if name.isidentifier():
        path = "Any other is an import path, such as optuna.samplers.GPSampler."
        raise InputError(f"{unknown('sampler', name, ['tpe', *BLIND])} {path}")
    kind = pkgutil.resolve_name(name)
    seeded = {"seed": seed} if "seed" in inspect.signature(kind).parameters else {}
    if not isinstance(sampler := kind(**seeded), BaseSampler):
        raise InputError(f"{name} is not one of Optuna's samplers.")
    return sampler
