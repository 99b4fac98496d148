"""From a row of a spec to its search space: the first trial, and what later ones may change."""

from dataclasses import dataclass

from lnrc.config.noise import Noise
from lnrc.config.recipe import recipe_values
from lnrc.config.settings import Params
from lnrc.config.spec import CommonSettings, MethodEntry
from lnrc.config.training import TrainConfig
from lnrc.methods.base import Method
from lnrc.models.base import Model
from lnrc.plugins.registry import make_model
from lnrc.search.axes import Axis
from lnrc.training.run import RunConfig
from lnrc.utils.errors import InputError, explain, unknown

_FIRST_RATE = 0.2


@dataclass(frozen=True)
class SearchSpace:
    """The configuration of the first trial, and the axes along which later ones differ."""

    first: RunConfig
    axes: dict[str, Axis]

    @property
    def first_params(self) -> Params:
        """The hyperparameters of the first trial, as a cell's record lists them."""
        return recipe_values(self.first.method)


def make_space(
    entry: MethodEntry, kind: type[Method], model: Model, training: TrainConfig, noise: Noise
) -> SearchSpace:
    """Build a row's space, and check the values at the ends of its axes."""
    epochs = training.epochs
    given: Params = {}

    def checked(params: Params) -> Params:
        method = kind.parse(given | params)
        method.check(epochs)
        return method.model_dump()

    try:
        given |= _noise_params(kind, noise, entry) | kind.defaults(epochs) | entry.params
        kind.parse(given).check_parameters()
        first, axes = checked({}), {}
        default_space = {k: v for k, v in kind.space(epochs).items() if k not in entry.params}
        for name, values in sorted((default_space if entry.space is None else entry.space).items()):
            if name in entry.params:
                raise InputError(f"{name} is in both `params` and `space`. Keep one.")
            if name not in first:
                raise InputError(f"space: {unknown('parameter', name, first)}")
            if isinstance(values, list | tuple):
                values = [checked({name: value})[name] for value in values]
            elif isinstance(first[name], str | bool):
                raise InputError(f"{name} is not a number. Give its space as a list of values.")
            axes[name] = Axis(name, values, whole=isinstance(first[name], int))
            for value in axes[name].extremes():
                checked({name: value})
        nearest = {name: axis.nearest(first[name]) for name, axis in axes.items()}
        return SearchSpace(RunConfig(kind.parse(checked(nearest)), model, training, noise), axes)
    except InputError as error:
        raise InputError(f"{entry.label or kind.name}: {error}") from None
    except Exception as error:
        if kind.code is None:
            raise
        raise InputError(f"The plug-in {kind.name} fails: {explain(error)}") from error


def model_and_training(
    common: CommonSettings, entry: MethodEntry | None = None
) -> tuple[Model, TrainConfig]:
    """Merge settings: a row's go before the spec's, and those before the model's defaults."""
    own_model, own_training = (entry.model, entry.training) if entry else ({}, {})
    model = make_model(own_model if "name" in own_model else common.model | own_model)
    where = f"{entry.label or entry.name}: training" if entry else "training"
    return model, TrainConfig.parse(model.protocol | common.training | own_training, where)


def _noise_params(kind: type[Method], noise: Noise, entry: MethodEntry) -> Params:
    """Return the cell's noise rate as the method's `rho` and `skew`, unless its entry sets one."""
    if "rho" not in kind.key_names() or "rho" in entry.params:
        return {}
    if "rho" in (entry.space or {}):
        # A search must not start from the true rate.
        return {"rho": _FIRST_RATE}
    if noise.kind == "given" and noise.assumed is None:
        raise InputError(
            "It needs a noise rate, and that of the given labels is unknown. "
            "Write {assumed: 0.2} in a spec's noise_rates, or give `lnrc train` --noise-rate."
        )
    skew: Params = {"skew": noise.skew} if "skew" in kind.key_names() else {}
    return {"rho": noise.assumed or noise.rate, **skew}
