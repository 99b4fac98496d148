"""How likely each label is to be wrong, and why."""

from dataclasses import dataclass

import numpy as np
import torch

from lnrc.arrays import Floats
from lnrc.auditing.encoder import Encoder
from lnrc.data.corpus import Corpus
from lnrc.evidence.flips import Rates
from lnrc.evidence.guide import Guide, Witness
from lnrc.evidence.votes import count_votes
from lnrc.methods.guided import Guided
from lnrc.training.local import train_here
from lnrc.training.training import Conditions, Training

NO_REASON = "none"
# The network has seen the labels, so a weight fitted to them would be too high. This one is fixed.
_DYNAMICS_WEIGHT = 0.4


@dataclass(frozen=True)
class Suspicion:
    """For each training pair: the chance that its label is wrong, and what speaks against it."""

    wrong: Floats
    reasons: list[str]
    rates: Rates | None
    """None if they cannot be estimated."""


def suspect(
    corpus: Corpus, network: Conditions | None, encoder: Encoder | None, device: torch.device
) -> Suspicion:
    """Weigh the guide's witnesses, with a network and an encoder if they are given."""
    labels = corpus.train.labels
    signs, against = 2.0 * labels - 1, {}
    if network:
        trainer = train_here(Training(corpus, network, Guided(), 0), device, keep_margins=True)
        guide, margins = trainer.learner.guide, np.nanmean(trainer.loss_table, axis=0)
        assert guide is not None
        against["training dynamics"] = margins < 0
    else:
        guide = Guide.fit(corpus)
    lexical = guide.witnesses["lexical"].scores
    against["cross-fitted model"] = signs * lexical < 0
    if encoder:
        cosines = encoder.cosines(corpus)
        standard = (cosines - cosines.mean()) / (cosines.std() + 1e-9)
        guide = guide.with_witnesses(encoder=Witness(standard, 0.5, 1))
        against["sentence encoder"] = (
            signs * (cosines - np.quantile(cosines, (lexical < 0).mean())) < 0
        )
    log_odds = guide.log_odds()
    if network:
        dynamics = signs * margins
        log_odds += _DYNAMICS_WEIGHT * (dynamics - lexical) if guide.informative else dynamics

    votes = count_votes(corpus.train)
    facts = {
        "contradictory repeat": np.where(labels, votes.repeats_against, votes.repeats_for) > 0,
        "broken triangle": np.where(labels, votes.triangles_against, votes.triangles_for) > 0,
    }
    names, holds = (
        np.array([*facts, *against]),
        np.column_stack([*facts.values(), *against.values()]),
    )
    wrong = abs(guide.rates.posterior(log_odds, labels) - labels)
    fallback = np.where(wrong > 0.5, "cross-fitted model", NO_REASON).tolist()
    reasons = ["; ".join(names[row]) or other for row, other in zip(holds, fallback, strict=True)]
    return Suspicion(wrong, reasons, guide.rates if guide.informative else None)
