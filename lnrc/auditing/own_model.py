"""`audit --probabilities`: a column with the held-out predictions of a user's own model."""

import logging

import numpy as np

from lnrc.data.pairs import TextPairs
from lnrc.data.readers.labels import number
from lnrc.data.readers.names import normalise
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import InputError, unknown

_TOO_GOOD = 0.99

_log = logging.getLogger(__name__)


def read_probabilities(pairs: TextPairs, column: str) -> Floats:
    """Return each pair's probability of a match, from one of the input's other columns."""
    named = (name for name in pairs.others if normalise(name) == normalise(column))
    name = column if column in pairs.others else next(named, None)
    if name is None:
        raise InputError(f"--probabilities: {unknown('column', column, pairs.others)}")
    values = np.array([number(cell) for cell in pairs.others[name]], float)
    for index in np.flatnonzero(~((values >= 0) & (values <= 1)))[:1]:
        raise InputError(
            f"--probabilities: row {pairs.positions[index]} has {pairs.others[name][index][:30]!r} "
            f"under {name}. Every pair needs its probability of a match, from 0 to 1."
        )
    labels = pairs.required_labels()
    if ((values >= 0.5) == labels).mean() > _TOO_GOOD:
        _log.warning(
            "%s agrees with nearly every label. If the model was trained on these pairs, it hides "
            "their errors: give predictions from cross-validation.",
            name,
        )
    if ((values - values.mean()) * labels).sum() < 0:
        _log.warning("%s is lower for matches. It must be the probability of a match.", name)
    return values
