"""`audit --probabilities`: a column with the held-out predictions of a user's own model."""

import numpy as np
from sklearn.metrics import roc_auc_score

from lnrc.reading.labels import number
from lnrc.reading.names import normalise
from lnrc.reading.text_pairs import TextPairs
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import InputError, unknown

_TOO_ACCURATE, _TOO_WELL_RANKED = 0.99, 0.999


def read_probabilities(pairs: TextPairs, column: str) -> Floats:
    """Return each pair's probability of a match, from one of the input's other columns."""
    named = (name for name in pairs.others if normalise(name) == normalise(column))
    if (name := column if column in pairs.others else next(named, None)) is None:
        raise InputError(f"--probabilities: {unknown('column', column, pairs.others)}")
    values = np.array([number(cell) for cell in pairs.others[name]], float)
    for index in np.flatnonzero(~((values >= 0) & (values <= 1)))[:1]:
        raise InputError(
            f"--probabilities: row {pairs.positions[index]} has {pairs.others[name][index][:30]!r} "
            f"under {name}. Every pair needs its probability of a match, from 0 to 1."
        )
    labels = pairs.required_labels()
    if labels.min() == labels.max():
        return values
    recalls = [((values[labels == each] >= 0.5) == each).mean() for each in (0, 1)]
    area = roc_auc_score(labels, values)
    if np.mean(recalls) > _TOO_ACCURATE or area > _TOO_WELL_RANKED:
        raise InputError(
            f"--probabilities: {name} agrees with nearly every label, so it can show no error. "
            "A model that was trained on these pairs hides their errors. Give held-out "
            "predictions, as from cross-validation, or leave the option out."
        )
    if area < 0.45:
        raise InputError(
            f"--probabilities: {name} is lower for matches. It must be the probability of a match."
        )
    return values
