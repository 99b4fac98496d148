"""From a method's entry in a spec to its first parameters and its search space."""

from dataclasses import dataclass

from lnrc.errors import InputError, unknown
from lnrc.methods.base import Method
from lnrc.noise_spec import Noise
from lnrc.registry import explain
from lnrc.search.space import Axis
from lnrc.settings import Params
from lnrc.spec import MethodEntry

_FIRST_RATE = 0.2


@dataclass(frozen=True)
class Search:
    """A method's first parameters, and the axes along which they may change."""

    kind: type[Method]
    first: Params
    axes: dict[str, Axis]

    def method(self, params: Params) -> Method:
        """Make the method, with `params` in place of the first ones."""
        return self.kind.model_validate(self.first | params)


def make_search(entry: MethodEntry, kind: type[Method], noise: Noise, epochs: int) -> Search:
    """Check every value that the search could try at the ends of its axes."""
    given: Params = {}

    def checked(params: Params) -> Params:
        method = kind.parse(given | params)
        method.check(epochs)
        return method.model_dump()

    try:
        given |= _told(kind, noise, entry) | kind.defaults(epochs) | entry.params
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
        return Search(kind, checked(nearest), axes)
    except InputError as error:
        raise InputError(f"{entry.label or kind.name}: {error}") from None
    except Exception as error:
        if kind.code is None:
            raise
        raise InputError(f"The plug-in {kind.name} fails: {explain(error)}") from error


def _told(kind: type[Method], noise: Noise, entry: MethodEntry) -> Params:
    """Give a method the noise rates that it has parameters for, unless its entry assumes one."""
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
