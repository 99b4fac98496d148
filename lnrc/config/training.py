"""The keys of training, which every method and model has."""

from typing import Literal

from pydantic import PositiveFloat

from lnrc.config.settings import Count, Settings

Precision = Literal["float32", "bfloat16"]


class TrainConfig(Settings):
    """How a model is trained. The defaults are the paper's, and a model may have its own.

    `lnrc.training.optimisers` implements each optimiser and schedule that is named here.
    """

    epochs: Count = 10
    batch_size: Count = 100
    learning_rate: PositiveFloat = 0.001
    clip_norm: PositiveFloat = 10.0
    precision: Precision = "float32"
    optimiser: Literal["adam", "adamw", "adamax", "adagrad", "nesterov", "qhadam"] = "adam"
    schedule: Literal["constant", "staircase", "linear"] = "constant"
    balance_classes: bool = False
    swap_pairs: bool = False
    refit_threshold: bool = False
