"""From a row of a spec to its search space: the first trial, and what later ones may change."""

from dataclasses import dataclass, replace

from lnrc.config.noise import Noise
from lnrc.config.settings import Params, Value
from lnrc.config.space import Range, Space
from lnrc.config.spec import CommonSettings, MethodEntry
from lnrc.config.training import TrainConfig
from lnrc.methods.base import Method
from lnrc.methods.standard import Standard
from lnrc.plugins.registry import make_model
from lnrc.search.axes import Axis
from lnrc.search.keys import asked_space, check_keys
from lnrc.training.run import RunConfig, locate
from lnrc.utils.errors import InputError, explain

_FIRST_RATE = 0.2


@dataclass(frozen=True)
class SearchSpace:
    """The configuration of the first trial, and the axes along which later ones differ."""

    first: RunConfig
    axes: dict[str, Axis]

    @property
    def first_params(self) -> Params:
        """The hyperparameters of the first trial."""
        return self.params_of(self.first)

    @property
    def revisions(self) -> list[str]:
        """The version of each pretrained model that a trial's method may use."""
        changes = [{name: end} for name, axis in self.axes.items() for end in axis.extremes()]
        methods = (self.first.with_values(each).method for each in [{}, *changes])
        return sorted({revision for method in methods for revision in method.revisions()})

    def params_of(self, config: RunConfig) -> Params:
        """Return a trial as it is recorded: the method's parameters, and all that is searched."""
        return config.method.recipe_values() | {name: config.value(name) for name in self.axes}


def make_space(
    entry: MethodEntry, kind: type[Method], base: RunConfig, shared: Space
) -> SearchSpace:
    """Build a row's space from its own and the spec's `shared` one, and check each axis's ends.

    `base` has the row's model, training, noise and metric.
    """
    try:
        asked = asked_space(entry, kind, base.model, shared)
        # The method's parameters must suit the shortest training that may be tried.
        epochs = _fewest_epochs(asked, kind, base)
        told = _noise_params(kind, base.noise, {*entry.params}, {*asked})
        method = kind.parse(told | kind.defaults(epochs) | entry.params)
        method.check_parameters()
        default = replace(base, method=method)
        own = kind.space(epochs) if entry.space is None else {}
        taken = {default.locate(name) for name in (*asked, *entry.params)}
        space = {k: v for k, v in own.items() if default.locate(k) not in taken} | asked
        check_keys(own, kind, base.model)
        method.check(epochs)
        axes = {name: _axis(name, space[name], default, epochs) for name in sorted(space)}
        nearest = {
            name: axis.nearest(
                default.value(name) if None in (axis.values or ()) else default.effect(name)
            )
            for name, axis in axes.items()
        }
        first = default.with_values(nearest)
        first.method.check(epochs)
        return SearchSpace(first, axes)
    except InputError as error:
        raise InputError(f"{entry.label or kind.name}: {error}") from None
    except (Exception, SystemExit) as error:
        if kind.code is None:
            raise
        raise InputError(f"The plug-in {kind.name} fails: {explain(error)}") from error


def _axis(name: str, entry: Range | list[Value], default: RunConfig, epochs: int) -> Axis:
    def checked(value: Value) -> Value:
        config = default.with_values({name: value})
        config.method.check(epochs)
        return config.value(name)

    if isinstance(entry, list | tuple):
        entry = [checked(value) for value in entry]
    elif isinstance(default.value(name), str | bool):
        raise InputError(f"{name} is not a number. Give its space as a list of values.")
    axis = Axis(name, entry, whole=isinstance(default.effect(name), int))
    for value in axis.extremes():
        checked(value)
    return axis


def _fewest_epochs(space: Space, kind: type[Method], base: RunConfig) -> int:
    for name, entry in space.items():
        if locate(name, kind) == ("training", "epochs"):
            ends = [entry.low] if isinstance(entry, Range) else entry
            return min(TrainConfig.parse({"epochs": each}, "space").epochs for each in ends)
    return base.training.epochs


def base_config(common: CommonSettings, entry: MethodEntry | None = None) -> RunConfig:
    """Return Standard with a row's settings, which go before the spec's and the model's."""
    own_model, own_training = (entry.model, entry.training) if entry else ({}, {})
    model = make_model(own_model if "name" in own_model else common.model | own_model)
    where = f"{entry.label or entry.name}: training" if entry else "training"
    training = TrainConfig.parse(model.protocol | common.training | own_training, where)
    return RunConfig(Standard(), model, training, metric=common.search.metric)


def usual_space(common: CommonSettings, base: RunConfig) -> Space:
    """Return the `fair` preset's space for any model, without the keys that the user has set."""
    rate, space = base.training.learning_rate, Space()
    if "learning_rate" not in common.training:
        space["learning_rate"] = Range(low=rate / 2, high=8 * rate, log=True)
    if "dropout" in base.model.key_names() and "dropout" not in common.model:
        space["model.dropout"] = Range(low=0, high=0.3, step=0.1)
    return space


def _noise_params(kind: type[Method], noise: Noise, fixed: set[str], searched: set[str]) -> Params:
    """Return the cell's noise rate as the method's `rho` and `skew`, unless its entry sets one."""
    if "rho" not in kind.key_names() or "rho" in fixed:
        return {}
    if searched & {"rho", "method.rho"}:
        # A search must not start from the true rate.
        return {"rho": _FIRST_RATE}
    if noise.kind == "given" and noise.assumed is None:
        raise InputError(
            "It needs a noise rate, and that of the given labels is unknown. "
            "Write {assumed: 0.2} in a spec's noise_rates, or give `lnrc train` --noise-rate."
        )
    skew: Params = {"skew": noise.skew} if "skew" in kind.key_names() else {}
    return {"rho": noise.assumed or noise.rate, **skew}
