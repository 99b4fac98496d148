"""The loop that every method runs in.

Each epoch draws its order and its dropout from a seed of its own, so a checkpoint needs no random
state. The best epoch is chosen on the noisy dev labels, and test pairs are scored only after that.
"""

import hashlib
import io
import math
import time
from collections.abc import Callable, Iterator

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.arrays import Floats
from lnrc.evidence.guide import Guide
from lnrc.keys import derive_seed
from lnrc.methods.base import Setup
from lnrc.store.cache import Arrays
from lnrc.store.folder import Outcome
from lnrc.store.records import Blend, Epoch, TrainingRecord, first_best, pack_bits
from lnrc.training.augmentation import resolve
from lnrc.training.hardware import release_free_memory
from lnrc.training.hindsight import compare_noise_scores, describe_stages
from lnrc.training.judge import Judge
from lnrc.training.passes import Pass, plan_passes
from lnrc.training.scoring import score
from lnrc.training.stepper import Stepper
from lnrc.training.training import Training

_CHECKSUM_BYTES = 32


class Trainer:
    """Runs a training: exhaust `epochs()`, then take the `outcome()`."""

    def __init__(
        self, training: Training, device: torch.device, keep_margins: bool = False
    ) -> None:
        corpus, conditions = training.corpus, training.conditions
        self._training, self._device = training, device
        self._started = time.monotonic()
        # A copy, since the corpus may lie in memory that other trials share.
        vectors = torch.tensor(corpus.vectors, device=device)
        torch.manual_seed(derive_seed("weights", training.seed))
        setup = Setup(
            new_network=lambda: conditions.model.build(vectors),
            pairs=len(corpus.train),
            epochs=conditions.protocol.epochs,
            guide=lambda: Guide.fit(corpus),
        )
        self.learner = training.method.learns_as().learner(setup)
        self._stepper = Stepper(self.learner, corpus, conditions, device)
        self._dev = Judge(training, self.learner, corpus.dev, device)
        self.history: list[Epoch] = []
        self._blends: list[Blend] = []
        self._best: dict[str, Tensor] = {}
        self._arrays: Arrays = {}
        if keep_margins or training.is_warm_up:
            shape = conditions.protocol.epochs, len(corpus.train)
            self._arrays["loss_table"] = np.full(shape, np.nan, np.float32)

    @property
    def loss_table(self) -> NDArray[np.float32]:
        """The margins by epoch and pair, which a warm-up keeps, and any other training if asked."""
        return self._arrays["loss_table"]

    def epochs(self, show: Callable[[int], None] = lambda examples: None) -> Iterator[Epoch]:
        """Train and validate, an epoch at a time. A network that has diverged stops.

        `show` is told the number of examples so far, after each step.
        """
        for each in plan_passes(self._training):
            if self.history and self.history[-1].dev_accuracy is None:
                return
            if each.index == len(self.history):
                yield self._run_epoch(each, show)
                release_free_memory()

    def checkpoint(self) -> bytes:
        """Pack all that the next epoch depends on."""
        state = {
            "learner": self.learner.state_dict(),
            "optimiser": self._stepper.optimiser.state_dict(),
            "best": self._best,
            "history": [epoch.model_dump() for epoch in self.history],
            "blends": [blend.model_dump() for blend in self._blends],
            "arrays": {name: torch.tensor(array) for name, array in self._arrays.items()},
            "seconds": time.monotonic() - self._started,
        }
        torch.save(state, buffer := io.BytesIO())
        return buffer.getvalue() + hashlib.sha256(buffer.getvalue()).digest()

    def resume(self, checkpoint: bytes) -> bool:
        """Carry on from a checkpoint of the same training, unless it is damaged."""
        content, checksum = checkpoint[:-_CHECKSUM_BYTES], checkpoint[-_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return False
        state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        self.learner.load_state_dict(state["learner"])
        self._stepper.optimiser.load_state_dict(state["optimiser"])
        self._best = state["best"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self._blends = [Blend(**blend) for blend in state["blends"]]
        self._arrays = {name: tensor.numpy() for name, tensor in state["arrays"].items()}
        self._started -= state["seconds"]
        return True

    def outcome(self) -> Outcome:
        """Test the last epoch and the best, whose weights the network is left with."""
        test, best = self._training.corpus.test, self._best_index()
        guide = self.learner.guide
        judge = Judge(self._training, self.learner, test, self._device)
        log_odds = judge.log_odds(self._blends[-1])
        last = score(log_odds, test.labels)
        if best is not None and best != len(self.history) - 1:
            self.learner.network.load_state_dict(self._best)
            log_odds = judge.log_odds(self._blends[best])
        record = TrainingRecord(
            recipe=self._training.recipe,
            epochs=self.history,
            best_epoch=None if best is None else best + 1,
            test=None if best is None else score(log_odds, test.labels),
            last_epoch_test=last,
            seconds=round(time.monotonic() - self._started, 3),
            device=self._device.type,
            test_correct=pack_bits((log_odds > 0) == test.labels),
            stages=describe_stages(self._training),
            noise_scores=compare_noise_scores(self._training, self._arrays.get("loss_table")),
            blend=self._blends[best or 0],
            estimated_rates=guide.rates if guide and guide.informative else None,
        )
        arrays = dict(self._arrays, test_log_odds=log_odds, test_labels=test.labels)
        weights = None if best is None else safetensors.torch.save(self._best)
        return Outcome(record, arrays, weights)

    def _run_epoch(self, this: Pass, show: Callable[[int], None]) -> Epoch:
        loss, margins = (
            self._learn(this, show) if self._training.method.networks else self._guides_fit()
        )
        blend, log_odds = self._dev.fit()
        labels = self._training.corpus.dev.labels
        dev = score(log_odds, labels)
        epoch = Epoch(
            stage=this.stage,
            examples=len(margins),
            loss=loss if math.isfinite(loss) else None,
            train_accuracy=float((margins > 0).mean()),
            dev_accuracy=dev.accuracy if dev else None,
        )
        self.history.append(epoch)
        self._blends.append(blend)
        if self._best_index() == this.index:
            self._best = {k: v.clone() for k, v in self.learner.network.state_dict().items()}
            self._arrays |= {"dev_log_odds": log_odds, "dev_labels": labels}
        return epoch

    def _learn(self, this: Pass, show: Callable[[int], None]) -> tuple[float, Floats]:
        """Take an epoch's steps. Returns the mean objective, and each example's margin."""
        torch.manual_seed(derive_seed("dropout", self._training.seed, this.index))
        self.learner.train()
        self.learner.begin_epoch(this.index)
        batches, steps = list(this.batches()), []
        for batch in batches:
            steps.append(self._stepper.step(*batch))
            show(round(batch.share_done * this.total))
        margins = torch.cat([part for _, part in steps]).cpu().numpy()
        if "loss_table" in self._arrays:
            rows, _ = resolve(
                np.concatenate([each.rows for each in batches]), self._training.corpus
            )
            self._arrays["loss_table"][this.index, rows] = margins
        return float(sum(objective * len(part) for objective, part in steps)) / len(
            margins
        ), margins

    def _guides_fit(self) -> tuple[float, Floats]:
        """Give the same for a method with no network, from its held-out predictions."""
        guide = self.learner.guide
        assert guide is not None
        log_odds = guide.witnesses["lexical"].scores
        loss = -guide.rates.log_likelihood(log_odds, guide.labels).mean()
        return float(loss), np.where(guide.labels == 1, log_odds, -log_odds)

    def _best_index(self) -> int | None:
        return first_best([epoch.dev_accuracy for epoch in self.history])
