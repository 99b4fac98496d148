"""The training loop that every method runs in.

Each epoch draws its order and its dropout from a seed of its own, so a checkpoint needs no random
state. A selection rule chooses the best epoch on dev, and test pairs are scored only after that.
"""

import hashlib
import io
import math
import time
from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.label_model.blend import Blend
from lnrc.store.folder import RunResult
from lnrc.store.migrations import migrate_epoch
from lnrc.store.records import Epoch, RunRecord, best_epoch, pack_bits
from lnrc.training.augmentation import resolve
from lnrc.training.dev_estimate import dev_estimate
from lnrc.training.diagnostics import (
    compare_noise_scores,
    describe_stages,
    diagnose_epoch,
    flips_found,
    true_dev_score,
)
from lnrc.training.engine import Engine
from lnrc.training.epochs import EpochPlan, PlannedStep, plan_epochs
from lnrc.training.hardware import release_free_memory
from lnrc.training.run import Run
from lnrc.training.scalars import Scalars
from lnrc.training.selection import SELECTIONS
from lnrc.training.step import EpochOutcome
from lnrc.utils.arrays import Arrays, Floats
from lnrc.utils.digests import derive_seed
from lnrc.utils.metrics import Scores, score

_CHECKSUM_BYTES = 32


class Trainer:
    """Trains one run: exhaust `epochs()`, then take the `result()`."""

    def __init__(self, run: Run, engine: Engine, keep_margins: bool = False) -> None:
        self._run, self._engine = run, engine
        rule = SELECTIONS[run.config.selection]
        estimate = dev_estimate(run, engine.device) if rule.needs_estimate else None
        self._selection = rule(run.corpus.dev.labels, run.config.metric, estimate)
        self._started = time.monotonic()
        torch.manual_seed(derive_seed("weights", run.seed))
        self._scalars = Scalars(engine.device)
        self.learner = run.config.method.learns_as().learner(engine.setup(run, self._scalars.log))
        self._scalars.take()
        self._plans = plan_epochs(run)
        self._step = engine.train_step(run, self.learner)
        self._dev = engine.evaluator(run, run.corpus.dev)
        self.history: list[Epoch] = []
        self._blends: list[Blend] = []
        self._best_weights: dict[str, Tensor] = {}
        self._arrays: Arrays = {}
        if keep_margins or run.is_warm_up:
            shape = run.config.training.epochs, len(run.corpus.train)
            self._arrays["loss_table"] = np.full(shape, np.nan, np.float32)

    @property
    def margins(self) -> NDArray[np.float32]:
        """The margins by epoch and pair, which a warm-up keeps, and any other run if asked."""
        return self._arrays["loss_table"]

    @property
    def diverged(self) -> bool:
        """Whether the last epoch's loss, or its predictions on any dev pairs, are not finite."""
        if not self.history:
            return False
        return self.history[-1].diverged if len(self._dev) else self.history[-1].loss is None

    @property
    def finished(self) -> bool:
        """Whether no epoch is left, the network has diverged, or `patience` has run out.

        Patience counts only in the last stage, so that a curriculum reaches all its pairs.
        """
        last_stage_start = sum(plan.stage < self._plans[-1].stage for plan in self._plans)
        waited = len(self.history) - max(last_stage_start, (self._best_index() or 0) + 1)
        impatient = waited >= (self._run.config.training.patience or math.inf)
        return len(self.history) == len(self._plans) or self.diverged or impatient

    @property
    def seconds(self) -> float:
        """The time spent on the run, that before its checkpoint included."""
        return round(time.monotonic() - self._started, 3)

    def epochs(self, show: Callable[[int], None] = lambda examples: None) -> Iterator[Epoch]:
        """Train and validate an epoch at a time, until the run is `finished`.

        `show` is told the number of examples so far, after each step.
        """
        while not self.finished:
            yield self._run_epoch(self._plans[len(self.history)], show)
            release_free_memory()

    def checkpoint(self) -> bytes:
        """Serialise all that the next epoch depends on, with a checksum."""
        state = {
            "learner": self.learner.state_dict(),
            "optimiser": self._step.optimiser.state_dict(),
            "own_optimisers": [each.state_dict() for each in self._step.own_optimisers],
            "average": self._step.average.state_dict() if self._step.average else None,
            "best": self._best_weights,
            "history": [epoch.model_dump() for epoch in self.history],
            "blends": [blend.model_dump() for blend in self._blends],
            "arrays": {name: torch.tensor(array) for name, array in self._arrays.items()},
            "seconds": self.seconds,
        }
        torch.save(state, buffer := io.BytesIO())
        return buffer.getvalue() + hashlib.sha256(buffer.getvalue()).digest()

    def resume(self, checkpoint: bytes) -> bool:
        """Load a checkpoint of the same run. Returns False if it is damaged."""
        content, checksum = checkpoint[:-_CHECKSUM_BYTES], checkpoint[-_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return False
        state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        self.learner.load_state_dict(state["learner"])
        self._step.load_optimiser(state["optimiser"])
        for number, optimiser in enumerate(self._step.own_optimisers):
            optimiser.load_state_dict(state["own_optimisers"][number])
        if self._step.average:
            self._step.average.load_state_dict(state["average"])
        self._best_weights = state["best"]
        self.history = [Epoch(**migrate_epoch(epoch)) for epoch in state["history"]]
        self._blends = [Blend(**blend) for blend in state["blends"]]
        self._arrays = {name: tensor.numpy() for name, tensor in state["arrays"].items()}
        self._started -= state["seconds"]
        return True

    def result(self) -> RunResult:
        """Test the last epoch and the best, whose weights the network is left with."""
        corpus, best = self._run.corpus, self._best_index()
        predictor, labels = self.learner.as_predictor(), corpus.test.labels
        test = self._engine.evaluator(self._run, corpus.test)
        with self._step.checkpoint_weights():
            log_odds = self._blends[-1].log_odds(*predictor.parts(test))
        last = score(log_odds, labels)
        flips = flips_found(self._run, self.learner, self._arrays.get("loss_table"))
        if best is not None:
            self.learner.network.load_state_dict(self._best_weights)
            if best != len(self.history) - 1:
                log_odds = self._blends[best].log_odds(*predictor.parts(test))
        new = None if best is None else self._run.clean.new_test_rows
        record = RunRecord(
            recipe=self._run.recipe,
            epochs=self.history,
            best_epoch=None if best is None else best + 1,
            test=None if best is None else score(log_odds, labels),
            last_epoch_test=last,
            new_sentences=None if new is None else score(log_odds[new], labels[new]),
            seconds=self.seconds,
            device=self._engine.device.type,
            engine=self._engine.name,
            test_correct=pack_bits((log_odds > 0) == labels),
            stages=describe_stages(self._run),
            noise_scores=compare_noise_scores(self._run, self._arrays.get("loss_table")),
            flips_found=flips,
            blend=self._blends[best or 0],
            estimated_rates=self.learner.estimated_flip_rates(),
        )
        arrays = dict(self._arrays, test_log_odds=log_odds, test_labels=labels)
        weights = None if best is None else safetensors.torch.save(predictor.export(corpus))
        return RunResult(record, arrays, weights)

    def _run_epoch(self, plan: EpochPlan, show: Callable[[int], None]) -> Epoch:
        config, labels = self._run.config, self._run.corpus.dev.labels
        rate, diagnostics = None, {}
        if config.method.networks:
            steps = plan.steps()
            rows, _ = resolve(np.concatenate([step.rows for step in steps]), self._run.corpus)
            loss, margins, kept = self._learn(plan, steps, show)
            rate = steps[0].learning_rate
            diagnostics = diagnose_epoch(self._run, rows, margins, kept)
            if "loss_table" in self._arrays:
                self._arrays["loss_table"][plan.index, rows] = margins
        else:
            loss, margins = self.learner.fit_without_steps()
        with self._step.checkpoint_weights():
            blend, log_odds, expected = self._validate()
            state = self.learner.network.state_dict()
            weights = {name: tensor.clone() for name, tensor in state.items()}
        epoch = Epoch(
            stage=plan.stage,
            examples=len(margins),
            loss=loss if math.isfinite(loss) else None,
            train_accuracy=float((margins > 0).mean()),
            dev=score(log_odds, labels) or {},
            expected=expected,
            scalars=self._scalars.take(),
            learning_rate=rate,
            diagnostics=diagnostics | true_dev_score(self._run, log_odds),
        )
        self.history.append(epoch)
        self._blends.append(blend)
        if self._best_index() == plan.index:
            self._best_weights = weights
            self._arrays |= {"dev_log_odds": log_odds, "dev_labels": labels}
        return epoch

    def _validate(self) -> tuple[Blend, Floats, Scores]:
        """Score dev. Returns the calibration, the log-odds with it, and the rule's own metrics."""
        predictor, run = self.learner.as_predictor(), self._run
        parts = predictor.parts(self._dev)
        blend = predictor.calibrate(
            parts, run.corpus.dev.labels, run.config.training.refit_threshold
        )
        log_odds = blend.log_odds(*parts)
        if not len(log_odds) or not np.isfinite(log_odds).all():
            return blend, log_odds, {}
        judged = self._selection.judge(log_odds, predictor.is_calibrated)
        blend = blend.rescaled(judged.scale, judged.cut)
        return blend, blend.log_odds(*parts), judged.expected

    def _learn(
        self, plan: EpochPlan, steps: list[PlannedStep], show: Callable[[int], None]
    ) -> EpochOutcome:
        torch.manual_seed(derive_seed("dropout", self._run.seed, plan.index))
        self.learner.train()
        self.learner.begin_epoch(plan.index)
        done = accumulate(len(step.rows) for step in steps)
        return self._step.epoch(steps, lambda: show(plan.before + next(done)))

    def _best_index(self) -> int | None:
        return best_epoch(self.history, self._run.config.metric)
