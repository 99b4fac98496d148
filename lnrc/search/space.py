"""From a row of a spec to its search space: the first trial, and what later ones may change."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from lnrc.config.noise import Noise
from lnrc.config.settings import Params, Value
from lnrc.config.space import Choices, Domain, Range, Space
from lnrc.config.spec import CommonSettings, MethodEntry
from lnrc.config.training import TrainConfig
from lnrc.methods.base import Method
from lnrc.methods.standard import Standard
from lnrc.plugins.registry import make_model
from lnrc.search.axes import Axis, existing
from lnrc.search.keys import asked_space, check_keys
from lnrc.training.run import RunConfig, locate
from lnrc.utils.errors import InputError, explain

_FIRST_RATE = 0.2


@dataclass(frozen=True)
class SearchSpace:
    """A row's configuration before any search, and the axes along which its trials differ."""

    base: RunConfig
    axes: dict[str, Axis]
    inherited: tuple[str, ...] = ()
    """The settings that the row has taken from another row's winner."""

    @cached_property
    def first_point(self) -> Params:
        """The point of the first trial: the default, or the nearest that the axes allow."""
        nearest = {
            name: axis.nearest(
                self.base.value(name) if None in (axis.values or ()) else self.base.effect(name)
            )
            for name, axis in self.axes.items()
        }
        return existing(self.axes, nearest)

    @cached_property
    def first(self) -> RunConfig:
        """The configuration of the first trial."""
        return self.base.with_values(self.first_point)

    def start_points(self, asked: list[Params]) -> list[Params]:
        """Return the first point, and those of `search.start` less the keys that are not here."""
        points = [self.first_point]
        defaults = {name: axis.nearest(self.base.effect(name)) for name, axis in self.axes.items()}
        spelt = {self.base.locate(name): name for name in self.axes}
        for values in asked:
            own = {spelt[at]: v for k, v in values.items() if (at := self.base.locate(k)) in spelt}
            own = {name: self.base.with_values(own).value(name) for name in own}
            for name in (name for name in own if self.axes[name].nearest(own[name]) != own[name]):
                raise InputError(f"search.start: {name}={own[name]} is not in the space. Add it.")
            point = existing(self.axes, defaults | self.first_point | own)
            for name in own.keys() - point.keys():
                raise InputError(f"search.start: by its `when`, {name} does not exist in {values}.")
            if point not in points:
                points.append(point)
        return points

    @property
    def first_params(self) -> Params:
        """The hyperparameters of the first trial."""
        return self.params_of(self.first)

    @property
    def revisions(self) -> list[str]:
        """The version of each pretrained model that a trial's method may use."""
        return sorted({revision for each in self.corners for revision in each.method.revisions()})

    @property
    def files(self) -> list[str]:
        """The digests of the files that a trial's plug-ins may read."""
        recipes = (
            part.code_recipe() for each in self.corners for part in (each.method, each.model)
        )
        return sorted({str(recipe["files"]) for recipe in recipes if "files" in recipe})

    @property
    def corners(self) -> list[RunConfig]:
        """The first trial, and the same with each axis in turn at each of its ends."""
        changes = [{name: end} for name, axis in self.axes.items() for end in axis.extremes()]
        return [self.first.with_values(each) for each in [{}, *changes]]

    def params_of(self, config: RunConfig) -> Params:
        """Return a trial as it is recorded: the method's parameters, and all that is searched."""
        searched = existing(self.axes, {name: config.value(name) for name in self.axes})
        absent = {config.locate(name) for name in self.axes.keys() - searched.keys()}
        own = config.method.recipe_values() | {name: config.value(name) for name in self.inherited}
        return {k: v for k, v in own.items() if config.locate(k) not in absent} | searched


def make_space(
    entry: MethodEntry,
    kind: type[Method],
    base: RunConfig,
    shared: Space,
    undecided: Collection[str] = (),
) -> SearchSpace:
    """Build a row's space from its own and the spec's `shared` one, and check each axis's ends.

    `base` has the row's model, training, noise and metric. For a row with `from`, `undecided` are
    the keys that the other row searches.
    """
    try:
        asked = asked_space(entry, kind, base.model, shared)
        # The method's parameters must suit the shortest training that may be tried.
        epochs = _fewest_epochs(asked, kind, base)
        told = _noise_params(kind, base.noise, {*entry.params}, {*asked, *undecided})
        method = kind.parse(told | kind.defaults(epochs) | entry.params)
        method.check_parameters()
        default = replace(base, method=method)
        own = kind.space(epochs) if entry.space is None else {}
        taken = {default.locate(name) for name in (*asked, *entry.params)}
        space = {k: v for k, v in own.items() if default.locate(k) not in taken} | asked
        check_keys(own, kind, base.model)
        method.check(epochs)
        found = SearchSpace(default, _axes(space, default, epochs))
        _check_conditions(entry, found, undecided)
        found.first.method.check(epochs)
        return found
    except InputError as error:
        raise InputError(f"{entry.label or kind.name}: {error}") from None
    except (Exception, SystemExit) as error:
        if kind.code is None:
            raise
        raise InputError(f"The plug-in {kind.name} fails: {explain(error)}") from error


def _check_conditions(entry: MethodEntry, space: SearchSpace, undecided: Collection[str]) -> None:
    """Refuse a row's own `when` that never holds, or that only another row's winner decides."""
    place, other = space.base.locate, entry.origin and (entry.origin.row or "another cell")
    settled = {*map(place, (*space.axes, *entry.params, *entry.training))}
    for name, domain in (entry.space or {}).items():
        for key in domain.when if isinstance(domain, Domain) else ():
            if place(key) in {*map(place, undecided)} - settled:
                raise InputError(
                    f"{name} depends on {key}, which {other} searches. Fix {key} in this "
                    "row, or search it here too."
                )
            if name not in space.axes:
                raise never_searched(name)


def never_searched(name: str) -> InputError:
    """Return the error for a key of a space whose `when` cannot hold."""
    return InputError(
        f"space: the `when` of {name} never holds. Set or search the values that it asks for."
    )


def _axes(space: Space, default: RunConfig, epochs: int) -> dict[str, Axis]:
    """Make the axes, by name, but with each conditional one after those that it depends on."""
    spelt = {default.locate(name): name for name in space}
    axes, left = dict[str, Axis](), dict[str, dict[str, list[Value]]]()
    for name in sorted(space):
        entry = space[name]
        conditions = entry.when if isinstance(entry, Domain) else {}
        check_keys(conditions, type(default.method), default.model)
        left[name] = {
            spelt.get(default.locate(key), key): [
                default.with_values({key: v}).value(key) for v in values
            ]
            for key, values in conditions.items()
        }
    while left:
        ready = [name for name, when in left.items() if not when.keys() & left.keys()]
        if not ready:
            raise InputError(f"space: the `when` of {' and '.join(left)} depend on one another.")
        for name in ready:
            when = left.pop(name)
            for key in (key for key in when.keys() & axes.keys() if axes[key].values is None):
                raise InputError(f"space: {name} depends on {key}, so give that a list of values.")
            # A condition on what the row does not search either always holds, or never does.
            possible = {key: [default.value(key)] for key in when if key not in space}
            possible |= {key: axis.values or [] for key, axis in axes.items()}
            if all({*when[key]} & {*possible.get(key, ())} for key in when):
                axes[name] = _axis(name, space[name], default, epochs)
                axes[name].when = {key: when[key] for key in when if key in axes}
    return axes


def _axis(name: str, entry: Range | Choices | list[Value], default: RunConfig, epochs: int) -> Axis:
    def checked(value: Value) -> Value:
        config = default.with_values({name: value})
        config.method.check(epochs)
        return config.value(name)

    entry = entry.values if isinstance(entry, Choices) else entry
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
            entry = entry.values if isinstance(entry, Choices) else entry
            ends = [entry.low] if isinstance(entry, Range) else entry
            return min(TrainConfig.parse({"epochs": each}, "space").epochs for each in ends)
    return base.training.epochs


def base_config(common: CommonSettings, entry: MethodEntry | None = None) -> RunConfig:
    """Return Standard with a row's settings, which go before the spec's and the model's."""
    own_model, own_training = (entry.model, entry.training) if entry else ({}, {})
    model = make_model(own_model if "name" in own_model else common.model | own_model)
    where = f"{entry.label or entry.name}: training" if entry else "training"
    training = TrainConfig.parse(model.protocol | common.training | own_training, where)
    return RunConfig(
        Standard(), model, training, metric=common.search.metric, selection=common.search.selection
    )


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
