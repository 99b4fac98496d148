"""The keys of training, which every method and model has."""

from typing import Annotated, ClassVar, Literal

from pydantic import NonNegativeFloat, PositiveFloat

from lnrc.config.settings import Count, Params, Settings, at_most

Precision = Literal["float32", "bfloat16"]


class TrainConfig(Settings):
    """How a model is trained. The defaults are the paper's, and a model may have its own.

    `lnrc.training.optimisers` implements each optimiser and schedule that is named here.
    """

    left_out_at: ClassVar[Params] = {
        "balance_classes": False,
        "swap_pairs": False,
        "refit_threshold": False,
        "weight_decay": None,
        "patience": None,
    }

    epochs: Annotated[Count, at_most(10_000)] = 10
    batch_size: Annotated[Count, at_most(1_000_000)] = 100
    learning_rate: PositiveFloat = 0.001
    clip_norm: PositiveFloat = 10.0
    precision: Precision = "float32"
    optimiser: Literal["adam", "adamw", "adamax", "adagrad", "nesterov", "qhadam"] = "adam"
    schedule: Literal["constant", "staircase", "linear", "cosine"] = "constant"
    balance_classes: bool = False
    swap_pairs: bool = False
    refit_threshold: bool = False
    weight_decay: NonNegativeFloat | None = None
    patience: Count | None = None

    @property
    def decay(self) -> float:
        """The weight decay in force. Unless one is set it is PyTorch's, so only AdamW has any."""
        if self.weight_decay is None:
            return 0.01 if self.optimiser == "adamw" else 0.0
        return self.weight_decay

    def recipe_values(self) -> Params:
        """Leave out a weight decay that the optimiser would have anyway."""
        is_implied = self.model_copy(update={"weight_decay": None}).decay == self.decay
        values = super().recipe_values()
        return {key: values[key] for key in values if not (is_implied and key == "weight_decay")}
