"""The networks, one to a file."""

from lnrc.models.base import Model
from lnrc.models.re2 import RE2

MODELS: dict[str, type[Model]] = {model.name: model for model in (RE2,)}
