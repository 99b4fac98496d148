"""How a pair is scored within a list, and which threshold suits that list.

A model has seen only the pairs that somebody chose to label, and none of the near misses that a
search brings up. So a candidate must also stand out from the texts around it: its *relative
distance* is its cosine distance, divided by the distance from its two texts to their background.
A *score* is on the scale of log-odds.
"""

import numpy as np
from pydantic import Field
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, log_ndtr, softmax

from lnrc.config.settings import Record
from lnrc.text.slot_values import Kind
from lnrc.utils.arrays import Floats

# A relative distance of 1 is worth 6 in a score, and it counts up to 2.
_SCALE, _FARTHEST = 6, 2
# A long list adds up to this to the model's log-odds, so a sure non-match stays one.
_MOST_ADDED = 4
# No list's own threshold passes a pair that leaves the model in doubt, and hardly stands out.
LEAST_SCORE = 0.6
# These counts of rows and of texts stand for what is assumed before a list is seen.
_FEW_ROWS, _FEW_TEXTS, _FEW_ASKED = 30, 50, 20
# A list's matches vary more than those that somebody labelled, and a threshold leans to precision.
_WIDER, _CAUTION, _SHARPNESS = 1.15, 0.15, 30
# Cuts are tried in these steps. Rows lie beyond a gap where they are this many times as dense.
_STEP, _MANY_TIMES = 0.02, 5
# In a long list, this share of its likely matches is few rows too.
_FEW_SHARE = 1 / 6


class ListScoring(Record):
    """What `train` has learnt about lists. The defaults, of formats 1 to 3, change no score."""

    share: float = 0.0
    """The relative distance's share of a score. The rest is the model's log-odds."""
    shift: float = 0.0
    """Added to the model's log-odds, which reflect how common matches were in training."""
    match_distance: float = 0.0
    """Most matches are within this cosine distance."""
    match_log_odds: float = 0.0
    """The model gives nearly all matches higher log-odds than these."""
    omits_boilerplate: bool = False
    """Whether texts are compared without greetings, sign-offs and what their list repeats."""
    slot_bars: dict[Kind, float] = Field(default_factory=dict)
    """The log-odds that the model must give two texts that fill one template differently."""
    background: float = 1.0
    """The mean distance from a training text to its background."""
    of_matches: tuple[float, float] = (0.0, 1.0)
    """The mean and the standard deviation of true matches' scores."""
    cut: float = 0.0
    """The best score to cut the training texts' candidates at. It gets a probability of a half."""
    threshold: float | None = None
    """What `lnrc threshold` has set for all lists."""
    of_whole_texts: "ListScoring | None" = None
    """The scoring for `--keep-boilerplate`, if the training texts had boilerplate."""

    def keeping_boilerplate(self) -> "ListScoring":
        """Return the scoring that compares texts whole."""
        update = {"omits_boilerplate": False, "slot_bars": {}, "threshold": self.threshold}
        return (self.of_whole_texts or self).model_copy(update=update)

    def scores(self, log_odds: Floats, relative_distances: Floats) -> Floats:
        """Combine the model's log-odds with relative distances."""
        margins = _SCALE * (1 - np.minimum(relative_distances, _FARTHEST))
        return np.asarray((1 - self.share) * (log_odds + self.shift) + self.share * margins)

    def probabilities(
        self, scores: Floats, log_odds: Floats, relative: Floats, texts: int
    ) -> Floats:
        """Turn scores into probabilities, given the model's log-odds and the relative distances.

        Among few `texts` even a near miss stands out, so there only a near copy gains much.
        """
        trust = np.maximum(texts / (texts + _FEW_TEXTS), (1 - relative).clip(0, 1) ** 4)
        most = log_odds + self.shift + _MOST_ADDED * trust
        return np.asarray(expit(np.minimum(scores - self.cut, most))).round(6)

    def best_cut(
        self, scores: Floats, weights: Floats | None = None, lowest: float = 0
    ) -> tuple[float, float]:
        """Find the cut with the best precision times recall. Also returns that product's log.

        This needs no label (Lee and Liu 2003): recall follows from the scores of known matches,
        and precision is recall over the number of rows, times a constant. Rows below a cut that
        are surely matches lower its recall. Cuts that do about as well are averaged.
        """
        cuts, (mean, spread) = lowest + np.arange(0, 20, _STEP), self.of_matches
        counts = np.histogram(scores, [*cuts, np.inf], weights=weights)[0].astype(float)
        rows = counts[::-1].cumsum()[::-1]
        most = np.log((rows + 1) / (rows + 1 + _beyond_a_gap(counts).cumsum()))
        recalls = np.minimum(log_ndtr((mean - cuts) / (_WIDER * spread)), most)
        # Recall is only assumed, so a cut that leaves next to no row must not look precise.
        few = max(_FEW_ROWS, _FEW_SHARE * np.interp(mean - spread, cuts, rows))
        logs = 2 * recalls - np.log(rows + few)
        return float(softmax(_SHARPNESS * logs) @ cuts), float(logs.max())

    def threshold_for(
        self, scores: Floats, texts: int, weights: Floats | None = None, catalogue: float = np.inf
    ) -> float:
        """Choose a probability for the candidates of some texts.

        For few texts it is near a half, or lower in a short `catalogue`, which has few near misses.
        """
        own = self.best_cut(scores, weights)[0] + _CAUTION
        assumed = self.cut - _FEW_ROWS / (catalogue + _FEW_ROWS)
        cut = np.average(np.maximum([own, assumed], LEAST_SCORE), weights=[texts, _FEW_ASKED])
        return round(float(expit(cut - self.cut)), 4)

    def fixed_threshold(self, catalogue: int) -> float | None:
        """Give the threshold for texts that are looked up one by one. Formats 1 to 3 have none."""
        own = self.threshold_for(np.empty(0), 0, catalogue=catalogue) if self.share else None
        return self.threshold or own


def _beyond_a_gap(counts: Floats) -> Floats:
    """Count the rows at each step of a histogram of scores that must be matches.

    Wrong rows thin out as scores rise. So many rows above a stretch with few are not wrong ones.
    """
    density = uniform_filter1d(counts, round(1 / _STEP))
    return np.asarray((density - _MANY_TIMES * (np.minimum.accumulate(density) + _STEP)).clip(0))
