"""`lnrc threshold`: set a saved model's threshold again, on pairs whose labels are checked."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from lnrc.config.dataset import file_options
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.model_folder import SavedModel, is_match, load_model, pair_hashes, save_card
from lnrc.loading.files import LabelledFiles, load_files
from lnrc.reading.formats.opening import Source, opened_table
from lnrc.reading.labels import number
from lnrc.reading.text_pairs import TextPairs
from lnrc.shipping.targets import meet_target
from lnrc.shipping.thresholds import Aim, Threshold, best_threshold, measure
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.errors import InputError, LnrcError, option

# Unless the model chose them, more than this share of pairs are below its `low_probability`.
_SHARE_OF_LOW = 0.05
_BELOW_ANY_LISTS, _ROUNDING = 0.25, 0.003
_log = logging.getLogger(__name__)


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
    """Set the threshold of the model in a folder again, on new pairs whose labels are right.

    Labelled rows of `match` set the threshold for lists. Any other pairs set that of `predict`,
    and the scores on the card go, as they had the old one.
    """
    aim, dataset = Aim.of(metric, target_precision, target_recall), file_options(options, ())
    if dataset.group_column:
        raise InputError("No checked pair is held out. Leave out group_column.")
    saved = load_model(model, plug_in)
    with opened_table(checked, dataset) as table:
        if is_listed := bool({"row_a", "pair_probability"} & {*(table.names or ())}):
            # The list's own columns, such as title_a and title_b, would pass for texts or labels.
            usual = {"label_column": "label"} if "label" in (table.names or ()) else {}
            dataset = file_options({"text_columns": "text_a,text_b"} | usual | options, ())
    loaded = load_files({"checked": checked}, dataset, with_others=True)
    file, (sides, labels) = loaded.source.files["checked"], _new_pairs(loaded, saved, is_listed)
    # At a threshold of 0, every pair with a blank text gets 0, and so is a match at no threshold.
    found = Classifier(saved.with_card(threshold=0), device).probabilities(*sides)
    against = f"{len(labels):,} checked pairs"
    # Rounding may have moved a probability since the pair was chosen.
    lowest, border = found.min() + 1e-4, min(saved.card.threshold, 0.5)
    low = saved.card.low_probability or border
    if is_listed:
        found, against = _as_listed(file, sides, found), f"{len(labels):,} checked rows of a list"
        lowest, border = found.min(), _BELOW_ANY_LISTS
    if is_chosen := is_listed or np.quantile(found, _SHARE_OF_LOW) + 1e-4 > low:
        if aim.target_recall or (lowest > border and not aim.target):
            raise InputError(
                f"{file.name} holds only pairs that the model finds or scores high, so it cannot "
                "show what is missed. Give --target-precision. For a recall, check pairs that the "
                "model did not choose. For a metric, rows of `match --threshold 0` will do."
            )
        against += " that the model chose (recall is a share of those)"
    elif 0 < labels.mean() < 1 and roc_auc_score(labels, found) < 0.5:
        raise InputError(
            f"The model scores the matches of {file.name} below its other pairs, so the labels "
            f"look reversed. Name a match's label with {option('positive_label')}."
        )
    if aim.target:
        choice = meet_target(found, labels, aim, against)
    else:
        value = best_threshold(found, labels.astype(float), aim.metric)
        choice = Threshold.at(value, aim, against, found, labels)
    if not is_chosen and is_match(found, choice.threshold).std() == 0:
        raise LnrcError(
            f"The threshold for {aim.describe()} gives every pair the same label, so it is not "
            "saved. Give another aim, such as --metric balanced_accuracy."
        )
    changes: dict[str, Any] = {"threshold": choice.threshold}
    if is_listed:
        changes = {"lists": saved.card.lists.model_copy(update=changes)}
    else:
        quality = {"checked": measure(found, labels, choice.threshold)}
        changes |= {"low_probability": low, "quality": quality}
    save_card(saved.with_card(**changes).card, Path(model).expanduser())
    return choice


def _as_listed(file: TextPairs, sides: Any, as_pairs: Floats) -> Floats:
    """Read what `match` gave some pairs, which depends on their list. It must be this model's."""
    if cells := file.others.get("probability"):
        both = zip(cells, file.others.get("pair_probability", cells), strict=True)
        by_pair = dict(zip(zip(file.first, file.second, strict=True), both, strict=True))
        rows = (by_pair.get(pair, ("", "")) for pair in zip(*sides, strict=True))
        found, alone = np.array([[number(cell) or 0 for cell in row] for row in rows]).T
        if np.median(abs(alone - as_pairs)) < _ROUNDING:
            return np.asarray(found)
    raise InputError(
        f"{file.name} lacks this model's `probability` and `pair_probability`. Run `lnrc match` "
        "with it, and add the labels to its rows."
    )


def _new_pairs(loaded: LabelledFiles, saved: SavedModel, is_listed: bool) -> tuple[Any, Labels]:
    """Return the first texts, the second texts and the labels of the pairs not trained on."""
    file, split = loaded.source.files["checked"], loaded.pairs["checked"]
    # The model is given each text as the file spells it, as it is by `predict`.
    spelt = np.empty(len(loaded.source.texts), object)
    spelt[loaded.source.pairs["checked"].T] = file.first, file.second
    sides = spelt[split.pairs.T]
    is_old = np.isin(pair_hashes(*sides), saved.trained_on)
    said = f"The model was trained on {is_old.sum():,} of the {len(split):,} pairs of {file.name}"
    if is_old.mean() > 0.5:
        raise InputError(f"{said}, and scores those too well. Check pairs that are new to it.")
    if is_old.any():
        _log.warning("%s. They are left out.", said)
    # `match` gives a row to a text with no match, and that is no pair.
    kept = ~is_old & ~(is_listed & has_blank(*sides))
    if not kept.any():
        raise InputError(
            f"No row of {file.name} has two texts. Label rows of `match --threshold 0`."
        )
    return sides[:, kept].tolist(), split.labels[kept]
