"""A run is one network trained on one seed. Its key hashes all that decides its result."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.config.noise import Noise
from lnrc.config.settings import Params, Value
from lnrc.config.training import TrainConfig
from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import Encoder
from lnrc.methods import METHODS
from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.standard import Standard
from lnrc.methods.with_label_model import encoder_of
from lnrc.models.base import Model
from lnrc.training.augmentation import augment
from lnrc.training.selection import SELECTIONS
from lnrc.utils.digests import digest, digest_arrays
from lnrc.utils.errors import LnrcError, explain

NUMERICS = 2
"""Raise this when a change alters what a run computes. The golden losses tell when."""


def stages_of(method: Method, task: Task) -> list[Stage]:
    """Ask a method for its stages, and check them. Rows may be given as a mask."""
    try:
        every = np.arange(len(task.labels))
        stages = [Stage(every[s.rows], s.epochs) for s in method.stages(task) if s.epochs > 0]
    except LnrcError:
        raise
    except (Exception, SystemExit) as error:
        raise LnrcError(f"The stages of {method.name} fail: {explain(error)}") from error
    if not stages or not all(stage.rows.ndim == 1 and len(stage.rows) for stage in stages):
        raise LnrcError(f"{method.name} must give at least one stage, and each needs rows.")
    return stages


def locate(name: str, method: type[Method]) -> tuple[str, str]:
    """Split a hyperparameter's name into `method`, `model` or `training`, and its key there."""
    part, _, key = name.rpartition(".")
    return part or ("method" if key in method.key_names() else "training"), key


@cache
def _pinned(model: Model) -> Model:
    return model.pinned()


@dataclass(frozen=True)
class RunConfig:
    """The method, model, training settings and label noise of a run, and what picks its epoch."""

    method: Method
    model: Model
    training: TrainConfig = field(default_factory=TrainConfig)
    noise: Noise = field(default_factory=Noise)
    metric: str = "accuracy"
    selection: str = "labels"

    def with_values(self, values: Params) -> "RunConfig":
        """Return a copy with some of the method's parameters, `model.X` or keys of training set."""
        changes: dict[str, Params] = {}
        for name, value in values.items():
            part, key = self.locate(name)
            changes.setdefault(part, {})[key] = value
        parts = {
            part: getattr(self, part).parse(getattr(self, part).model_dump() | own)
            for part, own in changes.items()
        }
        if parts.get("model", self.model) != self.model:
            parts["model"] = _pinned(parts["model"])
        return replace(self, **parts)

    def value(self, name: str) -> Value:
        """Read a hyperparameter by its name in a space."""
        part, key = self.locate(name)
        value: Value = getattr(self, part).model_dump()[key]
        return value

    def effect(self, name: str) -> Value:
        """Read a hyperparameter, or for one that is unset the number that would act the same."""
        unset = {"weight_decay": self.training.decay, "patience": self.training.epochs}
        (part, key), value = self.locate(name), self.value(name)
        return unset.get(key) if value is None and part == "training" else value

    def values(self) -> Params:
        """Return every hyperparameter under its name in a space. An unset one is left out."""
        model = {f"model.{key}": value for key, value in self.model.model_dump().items()}
        training, method = self.training.model_dump(), self.method.model_dump()
        own = {f"method.{key}" if key in training else key: value for key, value in method.items()}
        return {key: value for key, value in (own | training | model).items() if value is not None}

    def locate(self, name: str) -> tuple[str, str]:
        """Split a hyperparameter's name into the field that holds it and its key there."""
        return locate(name, type(self.method))

    @property
    def warm_up(self) -> "RunConfig":
        """Standard with the same settings, through all its epochs, for its margins."""
        training = self.training.model_copy(update={"patience": None})
        return replace(self, method=Standard(), training=training)

    @property
    def dev_encoder(self) -> Encoder | None:
        """The method's encoder, if the selection rule reads a label model, which uses it too."""
        return encoder_of(self.method) if SELECTIONS[self.selection].needs_estimate else None

    def recipe(self, corpus: Corpus) -> dict[str, Any]:
        """Return as JSON all that decides a result, but for the method itself and the seed."""
        return {
            "numerics": NUMERICS,
            "data": corpus.digest,
            **self.noise.recipe(),
            "model": self.model.recipe(),
            **self.training.recipe_values(),
            **self.method.learns_as().recipe_on(corpus, self.noise),
            **({"trusted": digest_arrays(corpus.trusted)} if self.method.needs_trusted else {}),
            **({} if self.metric == "accuracy" else {"metric": self.metric}),
            **({} if self.selection == "labels" else {"selection": self.selection}),
            **({"selects_with_encoder": True} if self.dev_encoder else {}),
        }


@dataclass(frozen=True)
class Run:
    """A configuration on a corpus and a seed. Methods that would do the same share a key."""

    clean: Corpus
    """The corpus before any label is flipped."""
    config: RunConfig
    seed: int
    margins: NDArray[np.float32] | None = None
    """The warm-up's margins by epoch and pair, if the method needs them."""

    @cached_property
    def corpus(self) -> Corpus:
        """The corpus with this seed's noise, which is the same for every method."""
        return self.clean.with_noise(self.config.noise, self.seed)

    @cached_property
    def stages(self) -> list[Stage]:
        """The method's stages, with their rows sorted by index and augmented."""
        corpus, training = self.corpus, self.config.training
        task = Task(corpus.train.labels, corpus.overlap, training.epochs, self.seed, self.margins)
        return [
            Stage(augment(stage.rows, corpus, training, self.seed), stage.epochs)
            for stage in stages_of(self.config.method, task)
        ]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """All that decides the result, as JSON."""
        learner, method = self.config.method.learns_as(), self.config.method
        is_built_in = type(learner) in METHODS.values()
        return {
            **self.config.recipe(self.clean),
            "learner": learner.recipe() | ({} if is_built_in else method.code_recipe()),
            "stages": [
                {
                    "rows": digest_arrays(stage.rows),
                    "pairs": len(stage.rows),
                    "examples": sum(stage.pass_sizes()),
                }
                for stage in self.stages
            ],
            "seed": self.seed,
        }

    @property
    def key(self) -> str:
        """The hash of the recipe, which names the run's files."""
        return digest(self.recipe)

    @property
    def is_warm_up(self) -> bool:
        """Whether this is a Standard run, whichever method asked for it."""
        return self.key == Run(self.clean, self.config.warm_up, self.seed).key
