"""`lnrc threshold`: set a saved model's threshold again, on pairs whose labels are checked."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from lnrc.config.dataset import file_options
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import load_model, save_card
from lnrc.loading.files import load_files
from lnrc.reading.formats.opening import Source
from lnrc.shipping.thresholds import Aim, Threshold, measure, threshold_for
from lnrc.training.hardware import choose_device
from lnrc.utils.errors import InputError, LnrcError, option


def threshold(
    model: str | Path,
    checked: Source,
    *,
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
    plug_in: str | None = None,
    device: str = "auto",
    **options: Any,
) -> Threshold:
    """Set the threshold of the model in a folder again, on pairs whose labels are right.

    The scores on its card go, as they had the old threshold.
    """
    aim, dataset = Aim.of(metric, target_precision, target_recall), file_options(options, ())
    if dataset.group_column:
        raise InputError("No checked pair is held out. Leave out group_column.")
    saved = load_model(model, plug_in)
    source, labelled = load_files({"checked": checked}, dataset, with_others=True)
    file, split = source.files["checked"], labelled["checked"]
    # The model is given each text as the file spells it, as it is by `predict`.
    spelt = np.empty(len(source.texts), object)
    spelt[source.pairs["checked"].T] = file.first, file.second
    found = Classifier(saved, choose_device(device)).probabilities(*spelt[split.pairs.T].tolist())
    truth, against = split.labels.astype(float), f"{len(split):,} checked pairs"
    # Rounding may have moved a probability since `match` wrote it.
    if is_listed := "row_a" in file.others and found.min() > saved.card.threshold - 1e-4:
        if not aim.target_precision:
            raise InputError(
                f"{file.name} holds only pairs that `match` found, so it cannot show what a "
                "threshold misses. Give --target-precision, or check rows of `match --threshold 0`."
            )
        against += " that `match` found, so recall is a share of those"
    elif 0 < truth.mean() < 1 and roc_auc_score(truth, found) < 0.5:
        raise InputError(
            f"The model scores the matches of {file.name} below its other pairs, so the labels "
            f"look reversed. Name a match's label with {option('positive_label')}."
        )
    value = threshold_for(found, truth, aim)
    if not is_listed and np.ptp((found >= value).astype(int)) == 0:
        raise LnrcError(
            f"The threshold for {aim.describe()} gives every pair the same label, so it is not "
            "saved. Give another aim, such as --metric balanced_accuracy."
        )
    quality = {"checked": measure(found, split.labels, value)}
    save_card(saved.with_card(threshold=value, quality=quality).card, Path(model).expanduser())
    return Threshold.at(value, aim, against, found, truth)
