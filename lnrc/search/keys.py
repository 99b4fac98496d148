"""The keys of a search space: what each names, and which of a spec's keys apply to a row.

A key is a parameter of the method, a key of training, or `model.PARAMETER`. The prefixes `method.`
and `training.` tell the first two apart where a plug-in has a parameter with a training key's name.
"""

from collections.abc import Iterable

from lnrc.config.space import Space
from lnrc.config.spec import MethodEntry
from lnrc.config.training import TrainConfig
from lnrc.methods.base import Method
from lnrc.models.base import Model
from lnrc.training.run import locate
from lnrc.utils.errors import InputError, unknown

_NAMING_A_MODEL = {"name", "source", "revision"}


def asked_space(entry: MethodEntry, kind: type[Method], model: Model, shared: Space) -> Space:
    """Merge a row's own space with the spec's. What the row fixes or searches itself goes first."""
    fixed, own = entry.fixed, entry.space or {}
    for name in own:
        if where := fixed.get(locate(name, kind)):
            raise InputError(f"{name} is in both `{where}` and `space`. Keep one.")
    for name in (*own, *shared):
        if name in kind.key_names() and name in TrainConfig.key_names():
            raise InputError(
                f"space: {name} is also a parameter of this method. "
                f"Write method.{name} or training.{name}."
            )
    taken = {*fixed, *(locate(name, kind) for name in own)}
    space = own | {
        name: values
        for name, values in shared.items()
        if locate(name, kind) not in taken and (kind.networks or not _is_of_network(name))
    }
    check_keys(space, kind, model)
    if len({locate(name, kind) for name in space}) < len(space):
        raise InputError("space: one key is spelt in two ways. Keep one.")
    return space


def check_keys(names: Iterable[str], kind: type[Method], model: Model) -> None:
    """Refuse a key that names nothing, or that could not change this method's runs."""
    of_model = [f"model.{key}" for key in model.key_names() if key not in _NAMING_A_MODEL]
    of_network = [*TrainConfig.key_names(), *of_model]
    known = {locate(name, kind) for name in (*kind.key_names(), *of_model)}
    known |= {("training", key) for key in TrainConfig.key_names()}
    for name in names:
        part, key = locate(name, kind)
        if part == "model" and key in _NAMING_A_MODEL:
            raise InputError(f"space: {name} cannot be searched. Give each model a row of its own.")
        if (part, key) not in known:
            if f"model.{name}" in of_model:
                raise InputError(f"space: {name} belongs to the model. Write model.{name}.")
            problem = unknown("parameter", name, [*kind.key_names(), *of_network])
            raise InputError(f"space: {problem} One method's parameters go in its own `space`.")
        if part != "method" and not kind.networks:
            raise InputError(f"space: this method trains no network, so {name} would do nothing.")


def _is_of_network(name: str) -> bool:
    return name.startswith(("model.", "training.")) or name in TrainConfig.key_names()
