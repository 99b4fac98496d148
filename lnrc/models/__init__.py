"""The networks, one to a file."""

from lnrc.models.base import Model
from lnrc.models.bigru import BiGRU
from lnrc.models.re2 import RE2
from lnrc.models.transformer import Transformer

__all__ = ["MODELS", "RE2", "Model"]

MODELS: dict[str, type[Model]] = {model.name: model for model in (RE2, BiGRU, Transformer)}
