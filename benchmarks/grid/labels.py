"""With one label a pair, does the audit's range hold the rate, and are its flags worth a review?

The rival is cleanlab's `find_label_issues`. It gets the audit's own held-out probabilities, and
then those of a plain regression on the same features.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import expit

from benchmarks.grid.pools import SHARES, Pool, mislabel, model_scores, seeds_of
from lnrc.auditing.findings import Findings, Reviewing, find_errors
from lnrc.auditing.label_scores import LabelScores
from lnrc.auditing.pair_keys import KEY_BITS
from lnrc.auditing.review import Verdict

SIZES = {300: 8, 2000: 2, 10_000: 1}
"""The numbers of pairs, each with its number of draws."""
LEFT_OUT = (10_000, 0.1), (10_000, 0.6)
"""The largest size takes most of the time, so it has two shares of matches."""
REVIEWS, VERDICTS, SKIPPED = 40, 200, 0.1
"""The reviews in a cell, the pairs in a review, and the share of those that are skipped."""
LIMITS = {
    "covered": (0.9, 1),
    "flags_in_range": (1, 1),
    "flag_precision_covered": (0.9, 1),
    "two_rates_without_flips": (0, 0.05),
    "covered_after_review": (0.9, 1),
    "covered_after_skips": (0.9, 1),
    "f1_lead": (-0.03, 1),
    "f1_lead_on_plain": (-0.03, 1),
}


def measure(pool: Pool, sizes: dict[int, int] = SIZES, shares: tuple = SHARES) -> Iterator[dict]:
    """Yield a row for each draw and kind of noise."""
    for share, (size, seed) in product(shares, seeds_of(sizes)):
        if (size, share) in LEFT_OUT:
            continue
        pairs = pool.draw(size, share, seed)
        for noise in pool.noises:
            random = pool.random(noise, size, share, seed)
            labels, truth = mislabel(pairs, noise, random)
            fields, plain = pool.cached(model_scores)(pairs[["q1", "q2"]].assign(label=labels))
            scores, rows = LabelScores(**fields), np.arange(len(labels))
            unreviewed = find_errors(scores, rows, labels, None)
            found = Reviewing(unreviewed, rows).with_verdicts({})
            row = _rate(found, labels != truth)
            row |= _reviews(unreviewed, truth, random, REVIEWS // sizes[size])
            if noise == "none":
                row["two_rates_without_flips"] = float(np.ptp(scores.rates or 0) > 0.05)
            else:
                rivals = {"f1_lead": expit(scores.log_odds), "f1_lead_on_plain": plain}
                row["f1"] = own = _f1(found.flagged, labels != truth)
                for name, match in rivals.items():
                    row[name] = own - _f1(rival_flags(labels, match), labels != truth)
            yield {"pairs": size, "matches": share, "case": noise} | row


def rival_flags(labels: np.ndarray, match: np.ndarray) -> np.ndarray:
    """Flag labels as cleanlab does by default."""
    from cleanlab.filter import find_label_issues

    return find_label_issues(labels, np.column_stack([1 - match, match]), n_jobs=1)


def _rate(found: Findings, wrong: np.ndarray) -> dict:
    (_, low, high), flagged, step = found.rate, found.flagged.mean(), 1 / len(wrong)
    row = {"wrong": wrong.mean(), "low": low, "high": high, "flagged": flagged}
    row["covered"] = float(low <= wrong.mean() <= high)
    row["flags_in_range"] = float(low - step <= flagged <= high + step)
    if expected := found.flag_precision():
        right = round(wrong[found.flagged].mean(), 2)
        row["flag_precision_covered"] = float(
            round(expected[0], 2) <= right <= round(expected[1], 2)
        )
    return row


def _reviews(found: Findings, truth: np.ndarray, random: np.random.RandomState, count: int) -> dict:
    """Review the first pairs of many orders. Then skip a tenth of them, wrong labels first."""
    wrong, covered = found.labels != truth, []
    for _ in range(count):
        reviewing = Reviewing(found, keys := random.randint(2**KEY_BITS, size=len(truth)))
        first = np.flatnonzero(reviewing.order_of_rows().rank <= VERDICTS)
        for rows in first, first[np.argsort(~wrong[first])[round(SKIPPED * VERDICTS) :]]:
            _, low, high = reviewing.with_verdicts({keys[r]: Verdict(truth[r]) for r in rows}).rate
            covered.append(low - 1e-9 <= wrong.mean() <= high + 1e-9)
    return {
        "covered_after_review": np.mean(covered[::2]),
        "covered_after_skips": np.mean(covered[1::2]),
    }


def _f1(flagged: np.ndarray, wrong: np.ndarray) -> float:
    return 2 * (flagged & wrong).sum() / max(1, flagged.sum() + wrong.sum())
