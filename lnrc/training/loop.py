"""The loop that every method runs in.

Each epoch draws its order and its dropout from a seed of its own, so a checkpoint needs no random
state. The best epoch is chosen on the noisy dev labels, and test pairs are scored only after that.
"""

import hashlib
import io
import math
import time
from collections.abc import Iterator

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from lnrc.data.sentences import Indices
from lnrc.keys import derive_seed, shuffled
from lnrc.methods.base import Setup
from lnrc.store.cache import Arrays
from lnrc.store.folder import Outcome
from lnrc.store.records import Epoch, TrainingRecord, first_best, pack_bits
from lnrc.training.augmentation import resolve
from lnrc.training.hindsight import compare_noise_scores, describe_stages
from lnrc.training.scoring import Scorer
from lnrc.training.stepper import Stepper
from lnrc.training.training import Training

_CHECKSUM_BYTES = 32
_NEIGHBOURS = 50


class Trainer:
    """Runs a training: exhaust `epochs()`, then take the `outcome()`."""

    def __init__(self, training: Training, device: torch.device) -> None:
        corpus, conditions = training.corpus, training.conditions
        self._training, self._device = training, device
        self._started = time.monotonic()
        # A copy, since the corpus may lie in memory that other trials share.
        vectors = torch.tensor(corpus.vectors, device=device)
        torch.manual_seed(derive_seed("weights", training.seed))
        setup = Setup(
            lambda: conditions.model.build(vectors), len(corpus.train), conditions.protocol.epochs
        )
        self._learner = training.method.learns_as().learner(setup)
        self._stepper = Stepper(self._learner, corpus, conditions, device)
        self._dev = Scorer(corpus, corpus.dev, conditions, device)
        self._passes = [
            (number, stage.rows, size)
            for number, stage in enumerate(training.stages, 1)
            for size in stage.pass_sizes()
        ]
        self.history: list[Epoch] = []
        self._best: dict[str, Tensor] = {}
        self._arrays: Arrays = {}
        if training.is_warm_up:
            shape = conditions.protocol.epochs, len(corpus.train)
            self._arrays["loss_table"] = np.full(shape, np.nan, np.float32)

    def epochs(self) -> Iterator[Epoch]:
        """Train and validate, an epoch at a time. A network that has diverged stops."""
        for index, (stage, rows, size) in enumerate(self._passes):
            if self.history and self.history[-1].dev_accuracy is None:
                return
            if index == len(self.history):
                order = shuffled(len(rows), "order", self._training.seed, index)
                yield self._run_epoch(index, stage, self._batches(rows[order[:size]], index))

    def checkpoint(self) -> bytes:
        """Pack all that the next epoch depends on."""
        state = {
            "learner": self._learner.state_dict(),
            "optimiser": self._stepper.optimiser.state_dict(),
            "best": self._best,
            "history": [epoch.model_dump() for epoch in self.history],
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
        self._learner.load_state_dict(state["learner"])
        self._stepper.optimiser.load_state_dict(state["optimiser"])
        self._best = state["best"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self._arrays = {name: tensor.numpy() for name, tensor in state["arrays"].items()}
        self._started -= state["seconds"]
        return True

    def outcome(self) -> Outcome:
        """Test the last epoch and the best."""
        corpus, network = self._training.corpus, self._learner.network
        scorer = Scorer(corpus, corpus.test, self._training.conditions, self._device)
        best = self._best_index()
        log_odds = scorer.log_odds(network)
        last = scorer.scores(log_odds)
        if best is not None and best != len(self.history) - 1:
            network.load_state_dict(self._best)
            log_odds = scorer.log_odds(network)
        record = TrainingRecord(
            recipe=self._training.recipe,
            epochs=self.history,
            best_epoch=None if best is None else best + 1,
            test=None if best is None else scorer.scores(log_odds),
            last_epoch_test=last,
            seconds=round(time.monotonic() - self._started, 3),
            device=self._device.type,
            test_correct=pack_bits((log_odds > 0) == corpus.test.labels),
            stages=describe_stages(self._training),
            noise_scores=compare_noise_scores(self._training, self._arrays.get("loss_table")),
        )
        arrays = dict(self._arrays, test_log_odds=log_odds, test_labels=corpus.test.labels)
        return Outcome(record, arrays, safetensors.torch.save(self._best) if self._best else None)

    def _batches(self, rows: Indices, index: int) -> list[Indices]:
        """Cut rows into batches. Where padding costs, nearby batches trade pairs by length."""
        corpus, conditions = self._training.corpus, self._training.conditions
        size = conditions.protocol.batch_size
        if not conditions.model.pads:
            return np.split(rows, range(size, len(rows), size))
        lengths = corpus.sentences.lengths(resolve(rows, corpus)[1]).sum(axis=1)
        rows = rows[np.lexsort([lengths, np.arange(len(rows)) // (size * _NEIGHBOURS)])]
        batches = np.split(rows, range(size, len(rows), size))
        return [batches[i] for i in shuffled(len(batches), "batches", self._training.seed, index)]

    def _run_epoch(self, index: int, stage: int, batches: list[Indices]) -> Epoch:
        torch.manual_seed(derive_seed("dropout", self._training.seed, index))
        self._learner.train()
        self._learner.begin_epoch(index)
        rows, _ = resolve(np.concatenate(batches), self._training.corpus)
        sizes = [size for *_, size in self._passes]
        steps, done = [], 0
        for batch in batches:
            share_done = (sum(sizes[:index]) + done + len(batch) / 2) / sum(sizes)
            steps.append(self._stepper.step(batch, index + done / len(rows), share_done))
            done += len(batch)
        loss = float(sum(objective * len(part) for objective, part in steps)) / len(rows)
        margins = torch.cat([part for _, part in steps]).cpu().numpy()
        if "loss_table" in self._arrays:
            self._arrays["loss_table"][index, rows] = margins

        log_odds = self._dev.log_odds(self._learner.network)
        dev = self._dev.scores(log_odds)
        epoch = Epoch(
            stage=stage,
            examples=len(rows),
            loss=loss if math.isfinite(loss) else None,
            train_accuracy=float((margins > 0).mean()),
            dev_accuracy=dev.accuracy if dev else None,
        )
        self.history.append(epoch)
        if self._best_index() == index:
            self._best = {k: v.clone() for k, v in self._learner.network.state_dict().items()}
            self._arrays |= {"dev_log_odds": log_odds, "dev_labels": self._dev.labels}
        return epoch

    def _best_index(self) -> int | None:
        return first_best([epoch.dev_accuracy for epoch in self.history])
