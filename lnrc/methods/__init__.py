"""The methods, one to a file. To add one, write its file and name that in `_FILES`."""

from importlib import import_module

from lnrc.methods.base import Method
from lnrc.methods.standard import Standard

__all__ = ["METHODS", "Method", "Standard"]

_FILES = (
    "standard",
    "gce",
    "noise_layer",
    "forward",
    "co_teaching",
    "self_paced",
    "curriculum",
    "elr",
    "symmetric",
    "confident_learning",
    "lexical",
    "guided",
)
METHODS: dict[str, type[Method]] = {
    kind.name: kind
    for module in (import_module(f"{__name__}.{file}") for file in _FILES)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Method) and kind.__module__ == module.__name__
}
