"""All that a method or a model of your own may import. `docs/plug-ins.md` shows how."""

from lnrc.contract import check_method, check_model
from lnrc.data.batches import PackedPairs
from lnrc.data.corpus import Texts
from lnrc.methods.base import Batch, Learner, Loss, Method, Setup, Stage, Step, Task
from lnrc.models.base import Model
from lnrc.spec import Range

__all__ = [
    "Batch",
    "Learner",
    "Loss",
    "Method",
    "Model",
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
