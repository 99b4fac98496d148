"""How a pair is scored within a list, and which threshold suits that list.

A model has seen only the pairs that somebody chose to label, and none of the near misses that a
search brings up. So a candidate must also stand out from the texts around it: its *relative
distance* is its cosine distance, divided by the distance from its two texts to their background.
"""

import numpy as np
from scipy.special import expit, ndtr

from lnrc.config.settings import Record
from lnrc.utils.arrays import Floats

# A relative distance of 1 is worth 6 in log-odds. It counts up to 2, and adds no more than 4.
_SCALE, _FARTHEST, _MOST_ADDED = 6, 2, 4
# No threshold passes a pair that leaves the model in doubt, and is three quarters of the way out.
_LEAST_MARGIN = 0.25
# Counts of rows and of texts that stand for what is assumed before a list is seen.
_FEW_ROWS, _FEW_TEXTS = 30, 100
_WEIGHT_OF_PREVALENCE = 0.3


class ListScoring(Record):
    """What `train` has learnt about lists. The defaults, of formats 1 to 3, change no score."""

    share: float = 0.0
    """The relative distance's share of a score. The rest is the model's log-odds."""
    match_distance: float = 0.0
    """Most matches are within this cosine distance."""
    background: float = 1.0
    """The mean distance from a training text to its background."""
    of_matches: tuple[float, float] = (0.0, 1.0)
    """The mean and the standard deviation of true matches' scores."""
    cut: float = 0.0
    """The best score to cut the training texts' candidates at. It gets a probability of a half."""
    threshold: float | None = None
    """What `lnrc threshold` has set for all lists."""

    def scores(self, log_odds: Floats, relative_distances: Floats) -> Floats:
        """Combine the model's log-odds with relative distances. A sure non-match stays one."""
        margins = _SCALE * (1 - np.minimum(relative_distances, _FARTHEST))
        added: Floats = np.minimum(self.share * (margins - log_odds), _MOST_ADDED)
        return log_odds + added

    def best_cut(self, scores: Floats) -> tuple[float, float]:
        """Find the cut with the best precision times recall. Also returns a multiple of that.

        This needs no label (Lee and Liu 2003): recall follows from the scores of known matches,
        and precision is proportional to recall over the number of rows.
        """
        cuts, (mean, spread) = self._lowest + np.arange(0, 10, 0.02), self.of_matches
        rows = len(scores) - np.searchsorted(np.sort(scores), cuts)
        products = ndtr((mean - cuts) / spread) ** 2 / (rows + _FEW_ROWS)
        return float(cuts[products.argmax()]), float(products.max())

    def threshold_for(self, scores: Floats, texts: int) -> float:
        """Choose a probability for some texts' candidates. Where matches abound, it is lower."""
        cut = self.best_cut(scores)[0]
        cut -= _WEIGHT_OF_PREVALENCE * np.log((2 * (scores >= cut).sum() + 10) / (texts + 10))
        moved = (cut - self.cut) * texts / (texts + _FEW_TEXTS)
        return round(float(expit(max(moved, self._lowest - self.cut))), 4)

    @property
    def fixed_threshold(self) -> float | None:
        """The threshold for texts that are looked up one by one. Formats 1 to 3 have none."""
        return self.threshold or (self.threshold_for(np.empty(0), 0) if self.share else None)

    @property
    def _lowest(self) -> float:
        return self.share * _SCALE * _LEAST_MARGIN
