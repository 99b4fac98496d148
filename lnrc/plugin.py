"""All that a plug-in may import: a method, a model or a noise. `docs/plug-ins.md` shows how."""

from lnrc.config.space import Range
from lnrc.corpus.corpus import Texts
from lnrc.corpus.flips import CleanPairs, NoiseModel
from lnrc.methods.base import Loss, Method, Stage, Task
from lnrc.methods.learner import Batch, Learner, Setup, Step
from lnrc.models.base import Model
from lnrc.models.batches import PackedPairs
from lnrc.plugins.contract import check_method, check_model

__all__ = [
    "Batch",
    "CleanPairs",
    "Learner",
    "Loss",
    "Method",
    "Model",
    "NoiseModel",
    "PackedPairs",
    "Range",
    "Setup",
    "Stage",
    "Step",
    "Task",
    "Texts",
    "check_method",
    "check_model",
]
