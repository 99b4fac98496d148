"""`lnrc audit`: a file's pairs, the most suspect first, as a table and a page."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lnrc.auditing.cleaned import write_cleaned
from lnrc.auditing.given_probabilities import read_probabilities
from lnrc.auditing.label_scores import LabelScores, score_labels
from lnrc.auditing.page import may_have_notes, page_beside, render_page
from lnrc.auditing.review import COLUMN, Review, Verdicts, is_audit_of, is_review, read_review
from lnrc.config.dataset import Dataset
from lnrc.config.resources import Resources
from lnrc.corpus.tokenised import tokenise_dataset
from lnrc.encoders.encoder import Encoder, encoder_advice
from lnrc.reading.formats.opening import Readable
from lnrc.reading.other_columns import with_other_columns
from lnrc.reading.pairs import TextPairs, read_pairs
from lnrc.training.run import RunConfig
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv, as_workbook

_FEW_PAIRS = 500
_CAVEAT = "Hard pairs inflate this estimate, and it cannot see errors that follow word overlap"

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
class Audit:
    """What `lnrc audit` reports."""

    pairs: int
    flagged: int
    estimated_noise_rate: float | None
    """None if the words say nothing of the labels, so that no rate can be told."""
    estimated_noise_rates: tuple[float, float] | None
    """For true negatives and for true positives."""
    review: Review | None
    page: str | None
    table: pd.DataFrame = field(repr=False, compare=False)
    cleaned: str | None
    advice: str | None
    """What a pretrained encoder would add, if none was used."""
    caveat: str = _CAVEAT
    """What the estimated rate gets wrong."""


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
    corpus, place = tokenised.corpus(tokenised.files, options.max_tokens).without_copies()
    own = None if own is None else np.bincount(place, own) / np.bincount(place)
    once = score_labels(corpus, request.network, encoder, request.resources, own)
    found = LabelScores(once.wrong[place], [once.reasons[each] for each in place], once.rates)
    # Read once more, since the reviewer may have gone on in the meantime.
    verdicts = _verdicts(request, pairs)
    audit = Audit(
        pairs=len(pairs),
        flagged=int((found.wrong > 0.5).sum()),
        estimated_noise_rate=float(once.wrong.mean()) if found.rates else None,
        estimated_noise_rates=found.rates,
        review=verdicts.summary() if verdicts.by_pair else None,
        page=str(page_beside(out)) if out else None,
        table=_table(source, pairs, found, verdicts),
        cleaned=str(request.cleaned) if request.cleaned else None,
        advice=None if encoder else encoder_advice(corpus),
    )
    if out:
        _write(audit, Path(pairs.name).name, out, has_notes=bool(verdicts.notes))
    if request.cleaned:
        write_cleaned(source, options, pairs, verdicts, request.cleaned)
    return audit


def _read(source: Readable, options: Dataset) -> TextPairs:
    """Read the pairs with their other columns, of which the label is not one."""
    pairs = read_pairs(source, options, with_others=True)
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
    if request.corrections is None:
        return verdicts
    return verdicts.updated(read_review(request.corrections, pairs))


def _table(
    source: Readable, pairs: TextPairs, found: LabelScores, verdicts: Verdicts
) -> pd.DataFrame:
    labels, flagged = pairs.required_labels(), found.wrong > 0.5
    reviewed = pd.Series({i: each.label for i, each in verdicts.by_pair.items()}, dtype="Int8")
    columns = {
        "given_label": labels,
        "predicted_label": labels ^ flagged,
        "label_quality": (1 - found.wrong).round(6),
        "is_label_issue": flagged,
        "reason": found.reasons,
    }
    table = pd.DataFrame(pairs.columns() | columns).assign(**{COLUMN: reviewed})
    table = with_other_columns(table, pairs, source)
    for name, texts in verdicts.notes.items():
        table[name] = pd.Series(dict(enumerate(table.get(name, ()))) | texts, dtype=object)
    table = table.iloc[np.argsort(-found.wrong, kind="stable")].reset_index(drop=True)
    return table if isinstance(source, Path) else table.set_axis(source.index[table.row])


def _write(audit: Audit, name: str, out: Path, has_notes: bool) -> None:
    page, is_workbook = page_beside(out), out.suffix.lower() == ".xlsx"
    if page != (usual := out.with_suffix(".html")):
        _log.warning("%s is not an audit's page, so it stays, and the page is %s.", usual, page)
    atomic.write(out, as_workbook(audit.table) if is_workbook else as_csv(audit.table))
    atomic.write(page, render_page(audit.table, out, has_notes, audit=audit, name=name))
