"""The networks, one to a file."""

from lnrc.models.base import Model
from lnrc.models.bigru import BiGRU
from lnrc.models.re2 import RE2
from lnrc.models.siamese import Siamese
from lnrc.models.transformer import Transformer

__all__ = ["MODELS", "RE2", "Model"]

MODELS: dict[str, type[Model]] = {each.name: each for each in (RE2, BiGRU, Transformer, Siamese)}
