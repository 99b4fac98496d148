"""Is the consensus as good as the majority, and does the range hold the rate of wrong votes?

A tie counts as half right for the majority. `training` is the consensus that `train` and `sweep`
learn from, and `audit` also has the label model, which is fitted to that first consensus.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.grid.panels import PANELS, as_votes, cast
from benchmarks.grid.pools import SHARES, Pool, corpus_of, real_votes, seeds_of
from lnrc.auditing.findings import find_errors
from lnrc.auditing.label_scores import LabelScores
from lnrc.corpus.votes import Votes
from lnrc.label_model.consensus import fit_consensus
from lnrc.label_model.model import LabelModel

SIZES = {300: 6, 2000: 1}
"""The numbers of pairs, each with its number of draws."""
REAL_PANELS = {f"{count} real raters": count for count in (2, 3, 5)}
LIMITS = {
    "training_lead": (-0.005, 1),
    "audit_lead": (-0.005, 1),
    "covered": (0.9, 1),
    "covered_for_majority": (0.9, 1),
}


def measure(pool: Pool, sizes: dict[int, int] = SIZES, shares: tuple = SHARES) -> Iterator[dict]:
    """Yield a row for each draw and panel."""
    if is_real := pool.name == "USTS":
        pool = replace(pool, fewest_raters=19)
    for share, (size, seed) in product(shares, seeds_of(sizes)):
        pairs = pool.draw(size, share, seed)
        pairs["overlap"] = corpus_of(pairs[["q1", "q2", "label"]]).overlap
        for name in REAL_PANELS if is_real else PANELS:
            random, truth = pool.random(name, size, share, seed), pairs.label.to_numpy(np.int8)
            if is_real:
                table, truth = real_votes(pairs, REAL_PANELS[name], random)
            else:
                table = cast(PANELS[name], truth, random)
            kept = (table >= 0).any(axis=1)
            row = _combined(pool, pairs[kept], as_votes(table[kept], not is_real), truth[kept])
            yield {"pairs": size, "matches": share, "case": name} | row


def label_model_scores(pairs: pd.DataFrame) -> dict:
    """Return the fields of the audit's scores. Its flags come from the votes, so there are none."""
    model, nothing = LabelModel.fit(corpus_of(pairs)), np.zeros(len(pairs))
    wrong = abs(model.posterior() - model.labels)
    rates, reasons = model.rates if model.informative else None, [[]] * len(pairs)
    scores = wrong, model.labels, reasons, rates, model.log_odds(), nothing, wrong, nothing > 0
    return vars(LabelScores(*scores))


def _combined(pool: Pool, pairs: pd.DataFrame, votes: Votes, truth: np.ndarray) -> dict:
    majority = np.where(votes.majority < 0, 0.5, votes.majority == truth).mean()
    training = fit_consensus(votes, overlap=pairs.overlap.to_numpy()).labels
    fields = pool.cached(label_model_scores)(pairs[["q1", "q2"]].assign(label=training))
    scores, pair = LabelScores(**fields), np.arange(len(truth))
    found = find_errors(scores, votes.pair, votes.labels, votes)
    # Where one record holds all of a pair's votes, its label is their majority or the first vote.
    given = np.where(votes.majority < 0, votes.labels[votes.first_row], votes.majority)
    as_records = find_errors(scores, pair, given, replace(votes, pair_of_row=pair, first_row=pair))
    rates = {
        "covered": (found.rate, (votes.labels != truth[votes.pair]).mean()),
        "covered_for_majority": (as_records.rate, (given != truth).mean()),
    }
    return {
        "majority": majority,
        "training_lead": (training == truth).mean() - majority,
        "audit_lead": (as_records.consensus == truth).mean() - majority,
        **{name: float(rate.low <= wrong <= rate.high) for name, (rate, wrong) in rates.items()},
    }
