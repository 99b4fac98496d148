"""`lnrc audit`: a file's pairs, the most suspect first, as a table and a page."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lnrc.auditing.cleaned import write_cleaned
from lnrc.auditing.findings import Basis, Findings, Reviewing, from_labels, from_votes
from lnrc.auditing.given_probabilities import read_probabilities
from lnrc.auditing.label_scores import LabelScores, score_labels
from lnrc.auditing.page import may_have_notes, page_beside, render_page
from lnrc.auditing.review import (
    COLUMN,
    OF_VOTES,
    SOURCE,
    Review,
    Verdicts,
    is_audit_of,
    is_review,
    read_review,
)
from lnrc.auditing.sample import ReviewOrder
from lnrc.config.dataset import Dataset
from lnrc.config.resources import Resources
from lnrc.corpus.copies import pair_key
from lnrc.corpus.corpus import Corpus
from lnrc.corpus.tokenised import tokenise_dataset
from lnrc.corpus.votes import Votes, VoteSummary
from lnrc.encoders.encoder import Encoder, encoder_advice
from lnrc.reading.formats.opening import Readable
from lnrc.reading.other_columns import with_other_columns
from lnrc.reading.pairs import TextPairs, read_pairs
from lnrc.training.run import RunConfig
from lnrc.utils import atomic
from lnrc.utils.arrays import Indices
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv, as_workbook

_FEW_PAIRS = 500
_CAVEATS: dict[Basis | None, str] = {
    None: "The words of these pairs do not predict their labels, so no rate can be estimated",
    "random errors": (
        "The estimate is of random errors. It cannot see errors that follow word overlap, or "
        "people's errors on hard pairs. The interval allows for those"
    ),
    "votes": "The estimate is from the votes. The interval allows for errors that people share",
    "verdicts": "The estimate is from the reviewed sample, for the labels as given",
}
_HOW_TO_NARROW = (
    "To narrow it, judge 200 pairs in the page's order (review_order), and audit again with "
    "--corrections"
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AuditRequest:
    """Which signals `lnrc audit` is to use besides the words, and what it reads and writes."""

    network: RunConfig | None
    encoder: str | None
    probabilities: str | None
    resources: Resources
    corrections: Readable | None
    out: Path | None
    cleaned: Path | None
    overwrite: bool
    """Whether `out` may replace anything but an earlier audit of the same pairs."""


@dataclass(frozen=True)
class Annotator:
    """One person's votes, and the estimated share of them that are right."""

    name: str
    votes: int
    accuracy: float


@dataclass(frozen=True)
class Audit:
    """What `lnrc audit` reports."""

    pairs: int
    flagged: int
    estimated_noise_rate: float | None
    """None if the words say nothing of the labels, so that no rate can be told."""
    noise_rate_interval: tuple[float, float]
    """At 95%. Without verdicts, it reaches up to what errors on hard pairs could be."""
    noise_rate_basis: Basis | None
    estimated_noise_rates: tuple[float, float] | None
    """Of random errors, for true negatives and for true positives."""
    votes: VoteSummary | None
    annotators: list[Annotator]
    """Those who are named, the most accurate first."""
    review: Review | None
    page: str | None
    table: pd.DataFrame = field(repr=False, compare=False)
    cleaned: str | None
    advice: str | None
    """What a pretrained encoder would add, if none was used."""
    caveat: str
    """What the estimated rate means."""

    def describe_rate(self) -> list[str]:
        """Give the rate and its interval in a few sentences, without their last full stops."""
        low, high = self.noise_rate_interval
        rate = (
            "unknown" if self.estimated_noise_rate is None else f"{self.estimated_noise_rate:.1%}"
        )
        figures = f"Estimated noise rate: {rate} (95% interval: {low:.1%} to {high:.1%})"
        is_narrow = self.noise_rate_basis == "verdicts"
        return [figures, self.caveat, *([] if is_narrow else [_HOW_TO_NARROW])]


def audit_file(source: Readable, options: Dataset, request: AuditRequest) -> Audit:
    """Rank a file's labels. What a reviewer has written in an earlier `out` is kept."""
    encoder = Encoder.find(request.encoder, request.resources.device) if request.encoder else None
    if encoder:
        encoder.load()
    pairs, out = _read(source, options), request.out
    if out and out.exists() and not (request.overwrite or is_audit_of(out, pairs)):
        raise InputError(f"{out} exists, and is no audit of {pairs.name}. Give --out a name.")
    _verdicts(request, pairs)
    own = read_probabilities(pairs, request.probabilities) if request.probabilities else None
    tokenised = tokenise_dataset({"train": pairs}, options)
    if len(pairs) < _FEW_PAIRS:
        _log.warning("With under %d pairs, the ranking and the estimate are rough.", _FEW_PAIRS)
    tokenised.group("train", pairs)
    corpus = replace(tokenised.corpus(tokenised.files, options.max_tokens), is_for_use=True)

    def score(judged: Corpus, place: Indices) -> LabelScores:
        given = None if own is None else np.bincount(place, own) / np.bincount(place)
        return score_labels(judged, request.network, encoder, request.resources, given)

    votes = tokenised.votes("train", pairs)
    if votes and votes.overlap:
        unreviewed = from_votes(corpus, votes, score)
    else:
        unreviewed = from_labels(corpus, score)
    keys = np.array([*map(pair_key, pairs.first, pairs.second)])
    # Read once more, since the reviewer may have gone on in the meantime.
    verdicts, reviewing = _verdicts(request, pairs), Reviewing(unreviewed, keys)
    found = reviewing.with_verdicts(verdicts)
    audit = Audit(
        pairs=len(pairs),
        flagged=int(found.flagged.sum()),
        estimated_noise_rate=found.rate.value if found.basis else None,
        noise_rate_interval=(found.rate.low, found.rate.high),
        noise_rate_basis=found.basis,
        estimated_noise_rates=found.rates,
        votes=votes.summary() if votes else None,
        annotators=_annotators(votes, found),
        review=_summary(verdicts, unreviewed),
        page=str(page_beside(out)) if out else None,
        table=_table(source, pairs, _columns(found, reviewing.order_of_rows(), votes), verdicts),
        cleaned=str(request.cleaned) if request.cleaned else None,
        advice=None if encoder else encoder_advice(corpus),
        caveat=_CAVEATS[found.basis],
    )
    if out:
        _write(audit, Path(pairs.name).name, out, has_notes=bool(verdicts.notes))
    if request.cleaned:
        write_cleaned(source, options, pairs, verdicts, request.cleaned)
    return audit


def _read(source: Readable, options: Dataset) -> TextPairs:
    """Read the pairs with their other columns, of which the label is not one."""
    pairs = read_pairs(source, options, with_others=True, with_ties=True)
    label = pairs.layout.columns["label"]
    return replace(pairs, others={k: v for k, v in pairs.others.items() if k != label})


def _verdicts(request: AuditRequest, pairs: TextPairs) -> Verdicts:
    """Gather the verdicts of an earlier `out`, and of the corrections."""
    verdicts, out = Verdicts(), request.out
    if out and is_review(out):
        try:
            verdicts = read_review(out, pairs, with_notes=may_have_notes(out))
        except InputError as error:
            raise InputError(f"{error} To keep what is in it, give another --out.") from None
    if (source := request.corrections) is None:
        return verdicts
    later = read_review(source, pairs)
    if not isinstance(source, Path) or not out:
        return verdicts.updated(later, "")
    if source.resolve() == out.resolve():
        return verdicts
    if out.exists() and source.exists() and out.stat().st_mtime > source.stat().st_mtime:
        for key, own in verdicts.by_pair.items():
            if own.is_new and later.by_pair.get(key, own).label != own.label:
                raise InputError(
                    f"Row {pairs.positions[own.rows[0]]} has a newer verdict in {out} than in "
                    f"{source}. Make them agree, or leave out --corrections."
                )
    return verdicts.updated(later, str(source))


def _summary(verdicts: Verdicts, unreviewed: Findings) -> Review | None:
    """Count the verdicts against the flags that the audit raises without them."""
    judged = {
        key: each._replace(
            given=int(unreviewed.labels[each.rows[0]]),
            flagged=bool(unreviewed.flagged[each.rows[0]]),
        )
        for key, each in verdicts.by_pair.items()
    }
    return Verdicts(judged).summary() if judged else None


def _annotators(votes: Votes | None, found: Findings) -> list[Annotator]:
    if votes is None:
        return []
    counts, accuracy = np.bincount(votes.annotator), found.accuracy
    if accuracy is None:
        match = abs(found.labels - found.wrong)[votes.first_row][votes.pair]
        accuracy = 1 - np.bincount(votes.annotator, abs(votes.labels - match)) / counts
    each = votes.names, counts.tolist(), accuracy.round(4).tolist()
    named = (one for one in map(Annotator, *each) if one.name)
    return sorted(named, key=lambda one: -one.accuracy)


def _columns(found: Findings, order: ReviewOrder, votes: Votes | None) -> dict[str, Any]:
    columns = {
        "given_label": found.labels,
        "predicted_label": found.labels ^ found.flagged,
        "label_quality": (1 - found.wrong).round(6),
        "is_label_issue": found.flagged,
        "reason": found.reasons,
    }
    if votes:
        against, in_favour = votes.counts[votes.pair_of_row].T
        match = abs(found.labels - found.wrong)
        consensus = (match > 0.5).astype(np.int8), np.maximum(match, 1 - match).round(6)
        columns |= zip(OF_VOTES, (*consensus, in_favour, against), strict=True)
    return columns | {"review_order": order.place, "review_weight": order.weight}


def _table(
    source: Readable, pairs: TextPairs, columns: dict[str, Any], verdicts: Verdicts
) -> pd.DataFrame:
    filled = {index: each for each in verdicts.by_pair.values() for index in each.rows}
    table = pd.DataFrame(pairs.columns() | columns)
    table[COLUMN] = pd.Series({n: each.label for n, each in filled.items()}, dtype="Int8")
    if sources := {n: each.source for n, each in filled.items() if each.source}:
        table[SOURCE] = pd.Series(sources, dtype=object)
    table = with_other_columns(table, pairs, source)
    for name, texts in verdicts.notes.items():
        table[name] = pd.Series(dict(enumerate(table.get(name, ()))) | texts, dtype=object)
    table = table.sort_values("label_quality", kind="stable", ignore_index=True)
    return table if isinstance(source, Path) else table.set_axis(source.index[table.row])


def _write(audit: Audit, name: str, out: Path, has_notes: bool) -> None:
    page, is_workbook = page_beside(out), out.suffix.lower() == ".xlsx"
    if page != (usual := out.with_suffix(".html")):
        _log.warning("%s is not an audit's page, so it stays, and the page is %s.", usual, page)
    atomic.write(out, as_workbook(audit.table) if is_workbook else as_csv(audit.table))
    atomic.write(page, render_page(audit.table, out, has_notes, audit=audit, name=name))
