"""What the clean labels say of a training once it is over. It is for pictures, not for choices."""

import numpy as np
from numpy.typing import NDArray

from lnrc import scores
from lnrc.store.records import NoiseScores, StageShares
from lnrc.training.augmentation import resolve
from lnrc.training.training import Training

_BINS, _HIGHEST = 40, 2.0


def describe_stages(training: Training) -> list[StageShares]:
    """Say how clean and how balanced each stage was."""
    labels, flipped = training.corpus.train.labels, _flipped(training)
    stages = (resolve(stage.rows, training.corpus)[0] for stage in training.stages)
    return [
        StageShares(flipped=flipped[rows].mean(), positives=labels[rows].mean()) for rows in stages
    ]


def compare_noise_scores(
    training: Training, loss_table: NDArray[np.float32] | None
) -> NoiseScores | None:
    """Count clean and flipped pairs by a warm-up's noise metric, at the paper's λ and k."""
    flipped, corpus = _flipped(training), training.corpus
    if loss_table is None or not flipped.any() or not np.isfinite(loss_table).all():
        return None
    metric = scores.noise_metric(
        scores.loss_score(loss_table, scores.PAPER_K),
        scores.similarity_score(corpus.overlap, corpus.train.labels),
        scores.PAPER_LAMBDA,
    ).clip(max=_HIGHEST)
    clean, wrong = (
        np.histogram(metric[each], _BINS, (0, _HIGHEST))[0] for each in (~flipped, flipped)
    )
    return NoiseScores(highest=_HIGHEST, clean=clean.tolist(), flipped=wrong.tolist())


def _flipped(training: Training) -> NDArray[np.bool_]:
    return np.asarray(training.corpus.train.labels != training.clean.train.labels)
