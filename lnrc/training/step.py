"""One optimiser step: the host prepares a batch, and the device learns from it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.corpus.corpus import Corpus
from lnrc.methods.learner import Batch, Learner
from lnrc.models.evaluator import computing_in
from lnrc.training.augmentation import resolve
from lnrc.training.averaging import WeightAverage
from lnrc.training.epochs import PlannedStep
from lnrc.training.optimisers import make_optimiser
from lnrc.training.run import RunConfig
from lnrc.training.selection import SELECTIONS
from lnrc.utils.arrays import Floats, Indices

_AVERAGED_EPOCHS = 2


class StepOutcome(NamedTuple):
    """A step's objective, each pair's margin, and whether the objective learnt from the pair."""

    objective: Tensor
    margins: Tensor
    kept: Tensor


class EpochOutcome(NamedTuple):
    """The same for a whole epoch, on the host, with the mean objective as its loss."""

    loss: float
    margins: Floats
    kept: NDArray[np.bool_]


class TrainStep:
    """Moves a learner to a device, and owns its optimiser."""

    _CAPTURED: ClassVar[bool] = False

    def __init__(
        self, learner: Learner, corpus: Corpus, config: RunConfig, device: torch.device
    ) -> None:
        self._model, self._training = config.model, config.training
        self._corpus, self._device = corpus, device
        self.learner = learner.to(device)
        self.own_optimisers = learner.own_optimisers()
        apart = {
            p for own in self.own_optimisers for group in own.param_groups for p in group["params"]
        }
        trainable = [p for p in learner.parameters() if p.requires_grad and p not in apart]
        capturable = self._CAPTURED and device.type == "cuda"
        self.optimiser = make_optimiser(trainable, self._training, capturable)
        self._clipped = [
            [p for p in part.parameters() if p not in apart] for part in learner.clipped_apart()
        ]
        self._labels = torch.tensor(corpus.train.labels, dtype=torch.int64, device=device)

        self.average: WeightAverage | None = None
        """A running mean of the tested network's weights, if the selection rule wants one."""
        is_trained = any(each.requires_grad for each in learner.network.parameters())
        if SELECTIONS[config.selection].averages_weights and is_trained:
            steps_an_epoch = len(corpus.train) / config.training.batch_size
            self.average = WeightAverage(learner.network, _AVERAGED_EPOCHS * steps_an_epoch)

    def checkpoint_weights(self) -> AbstractContextManager[None]:
        """Return a context in which the network has the weights that are to be scored."""
        return self.average.in_network() if self.average else nullcontext()

    def load_optimiser(self, state: dict[str, Any]) -> None:
        """Take over an optimiser's moments, whichever engine and device they were saved from."""
        own_settings = self.optimiser.state_dict()["param_groups"]
        self.optimiser.load_state_dict(state | {"param_groups": own_settings})

    def epoch(
        self, steps: Sequence[PlannedStep], after_step: Callable[[], None] = lambda: None
    ) -> EpochOutcome:
        """Take planned steps, and only then read their outcomes back."""
        outputs = []
        for rows, elapsed, rate in steps:
            outputs.append(self.step(self.prepare(rows, elapsed), rate))
            after_step()
        _, margins, kept = zip(*outputs, strict=True)
        total = sum(each.objective * len(each.margins) for each in outputs)
        found = torch.cat(margins).cpu().numpy()
        return EpochOutcome(float(total) / len(found), found, torch.cat(kept).cpu().numpy())

    def prepare(self, rows: Indices, elapsed: float = 0) -> Batch:
        """Collate rows of the training set, and send them to the device."""
        rows, pairs_B2 = resolve(rows, self._corpus)
        pairs = self._model.collate(self._corpus, pairs_B2, self._device)
        rows_B = torch.from_numpy(rows).to(self._device, non_blocking=True)
        return Batch(pairs, self._labels[rows_B], rows_B, elapsed)

    def step(self, batch: Batch, learning_rate: float | Tensor | None = None) -> StepOutcome:
        """Update the weights. The outcome stays on the device."""
        for optimiser in (optimisers := [self.optimiser, *self.own_optimisers]):
            optimiser.zero_grad()
        with computing_in(self._training.precision, self._device):
            objective, logits_B2 = self.learner(batch)
        gradients: list[Tensor] = []
        if logits_B2.requires_grad:
            logits_B2.register_hook(gradients.append)
        objective.backward()
        for parameters in self._clipped:
            torch.nn.utils.clip_grad_norm_(parameters, self._training.clip_norm)
        if learning_rate is not None:
            self.optimiser.param_groups[0]["lr"] = learning_rate
        for optimiser in optimisers:
            optimiser.step()
        self.learner.end_step()
        if self.average:
            self.average.update()
        log_odds_B = (logits_B2[:, 1] - logits_B2[:, 0]).detach()
        margins_B = torch.where(batch.labels == 1, log_odds_B, -log_odds_B)
        # Whatever a method's rule, a pair that it leaves out has no gradient.
        kept_B = (gradients[0] if gradients else torch.ones_like(logits_B2)).ne(0).any(1)
        return StepOutcome(objective.detach(), margins_B, kept_B)
