"""`lnrc threshold`: set a saved model's threshold again, on pairs whose labels are checked."""

import logging
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from lnrc.corpus.copies import first_copies, text_identities
from lnrc.corpus.votes import gather_votes
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import SavedModel, save_card
from lnrc.reading.pairs import TextPairs
from lnrc.shipping.thresholds import Aim, Threshold, measure, threshold_for
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.errors import InputError, LnrcError, option

_log = logging.getLogger(__name__)


def rethreshold(
    saved: SavedModel, checked: TextPairs, aim: Aim, device: torch.device, folder: Path
) -> Threshold:
    """Take the labels as right. The card's earlier scores go, as they had the old threshold."""
    rows, labels = _one_label_a_pair(checked)
    found = Classifier(saved, device).probabilities(checked.first, checked.second)[rows]
    truth, against = labels.astype(float), f"{len(rows):,} checked pairs"
    # Rounding may have moved a probability since `match` wrote it.
    if is_listed := "row_a" in checked.others and found.min() > saved.card.threshold - 1e-4:
        if not aim.target_precision:
            raise InputError(
                f"{checked.name} holds only pairs that `match` found, so it cannot show what a "
                "threshold misses. Give --target-precision, or check rows of `match --threshold 0`."
            )
        against += " that `match` found, so recall is a share of those"
    elif 0 < truth.mean() < 1:
        _refuse_reversed(checked.name, found, labels)
    value = threshold_for(found, truth, aim)
    if not is_listed and np.ptp((found >= value).astype(int)) == 0:
        raise LnrcError(
            f"The threshold for {aim.describe()} gives every pair the same label, so it is not "
            "saved. Give another aim, such as --metric balanced_accuracy."
        )
    quality = {"checked": measure(found, labels, value)}
    save_card(saved.with_card(threshold=value, quality=quality).card, folder)
    return Threshold.at(value, aim, against, found, truth)


def _one_label_a_pair(file: TextPairs) -> tuple[Indices, Labels]:
    """Return each distinct pair's first row, and the majority of its labels. Ties are left out."""
    texts = (text for pair in zip(file.first, file.second, strict=True) for text in pair)
    identities = text_identities(texts).reshape(-1, 2)
    rows, pair = np.unique(first_copies(identities), return_inverse=True)
    votes = gather_votes(file, identities)
    pair, labels = (votes.pair, votes.labels) if votes else (pair, file.required_labels())
    lead = np.bincount(pair, 2 * labels - 1, len(rows))
    if ties := int((lead == 0).sum()):
        _log.warning("%s: pairs that are left out because their labels tie: %d.", file.name, ties)
    if ties == len(rows):
        raise InputError(f"No pair of {file.name} has a majority for one label.")
    return rows[lead != 0], (lead > 0)[lead != 0].astype(np.int8)


def _refuse_reversed(name: str, probabilities: Floats, labels: Labels) -> None:
    if roc_auc_score(labels, probabilities) < 0.5:
        raise InputError(
            f"The model scores the matches of {name} below its other pairs, so the labels look "
            f"reversed. Name a match's label with {option('positive_label')}."
        )
