"""`lnrc threshold`: set a saved model's threshold again, on pairs whose labels are checked."""

from pathlib import Path

import numpy as np
import torch

from lnrc.corpus.copies import pair_key
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import SavedModel, save_card
from lnrc.reading.pairs import TextPairs
from lnrc.shipping.thresholds import Aim, Threshold, measure, threshold_for


def rethreshold(
    saved: SavedModel, checked: TextPairs, aim: Aim, device: torch.device, folder: Path
) -> Threshold:
    """Take the labels as right. The card's earlier scores go, as they had the old threshold."""
    labels = checked.required_labels()
    found = Classifier(saved, device).probabilities(checked.first, checked.second)
    keys = np.array([*map(pair_key, checked.first, checked.second)])
    rows = np.unique(2 * keys + labels, return_index=True)[1]
    found, labels, truth = found[rows], labels[rows], labels[rows].astype(float)
    value = threshold_for(found, truth, aim)
    quality = {"checked": measure(found, labels, value)}
    save_card(saved.with_card(threshold=value, quality=quality).card, folder)
    return Threshold.at(value, aim, f"{len(rows):,} checked pairs", found, truth)
