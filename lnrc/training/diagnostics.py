"""Statistics of a run that need the true labels. They are for pictures, and reach no choice."""

import numpy as np
import torch
from numpy.typing import NDArray

from lnrc.label_model.noise_metric import paper_noise_metric
from lnrc.methods.learner import Learner
from lnrc.store.records import TRUE_DEV_SCORE, NoiseScores, StageShares
from lnrc.training.augmentation import resolve
from lnrc.training.run import Run
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.errors import LnrcError
from lnrc.utils.metrics import METRICS, Predictions, average_precision

_BINS, _HIGHEST = 40, 2.0


def describe_stages(run: Run) -> list[StageShares]:
    """Return the shares of flipped and of positive labels in each stage."""
    labels, flipped = run.corpus.train.labels, _flipped(run)
    stages = (resolve(stage.rows, run.corpus)[0] for stage in run.stages)
    return [
        StageShares(flipped=flipped[rows].mean(), positives=labels[rows].mean()) for rows in stages
    ]


def diagnose_epoch(
    run: Run, rows: Indices, margins: Floats, kept: NDArray[np.bool_]
) -> dict[str, float]:
    """Say how well an epoch fitted the clean and the flipped labels, and how clean its choice was.

    Accuracy is against the labels as given, so on the flipped ones it measures memorisation.
    """
    if not (flipped := _flipped(run)).any():
        return {}
    flipped, fitted = flipped[rows], margins > 0
    outcomes = {
        "clean_accuracy": fitted[~flipped],
        "flipped_accuracy": fitted[flipped],
        "kept_precision": ~flipped[kept],
    }
    return {name: float(each.mean()) for name, each in outcomes.items() if len(each)}


def true_dev_score(run: Run, log_odds: Floats) -> dict[str, float]:
    """Score a checkpoint against dev's gold labels, or those before the flips, if it has either."""
    is_unknown = run.config.noise.kind == "given" and run.clean.dev.gold is None
    if is_unknown or not (len(log_odds) and np.isfinite(log_odds).all()):
        return {}
    found = Predictions(run.clean.dev.true_labels.astype(float), log_odds > 0, log_odds)
    return {TRUE_DEV_SCORE: METRICS[run.config.metric].compute(found)}


def compare_noise_scores(run: Run, margins: NDArray[np.float32] | None) -> NoiseScores | None:
    """Return histograms of a warm-up's noise metric, for the clean and the flipped pairs."""
    flipped, corpus = _flipped(run), run.corpus
    if margins is None or not flipped.any() or not np.isfinite(margins).all():
        return None
    metric = paper_noise_metric(margins, corpus.overlap, corpus.train.labels)
    metric = metric.clip(max=_HIGHEST)
    clean, wrong = (
        np.histogram(metric[each], _BINS, (0, _HIGHEST))[0] for each in (~flipped, flipped)
    )
    return NoiseScores(highest=_HIGHEST, clean=clean.tolist(), flipped=wrong.tolist())


def flips_found(run: Run, learner: Learner, margins: NDArray[np.float32] | None) -> float | None:
    """Return the average precision of a learner's `noise_scores`, or of a warm-up's margins."""
    flipped, gold = _flipped(run), run.clean.train.gold
    with torch.no_grad():
        own = learner.noise_scores()
    if own is None:
        if margins is None:
            return None
        own = -margins.mean(0)
    scores = torch.as_tensor(own).detach().float().cpu().numpy()
    if scores.shape != flipped.shape:
        raise LnrcError(f"noise_scores must have the shape {flipped.shape}, not {scores.shape}.")
    known = np.full(len(flipped), True) if gold is None else gold >= 0
    if not flipped.any() or not np.isfinite(scores).all():
        return None
    found = Predictions(flipped[known].astype(float), flipped[known], scores[known])
    return average_precision(found)


def _flipped(run: Run) -> NDArray[np.bool_]:
    return np.asarray(run.corpus.train.labels != run.clean.train.true_labels)
