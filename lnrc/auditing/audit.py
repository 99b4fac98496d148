"""`lnrc audit`: a file's pairs, the most suspect first, as a table and a page."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from jinja2 import Environment, PackageLoader, StrictUndefined

from lnrc.auditing.encoder import Encoder
from lnrc.auditing.review import COLUMN, Review, Verdicts, is_review, read_review
from lnrc.auditing.suspicion import Suspicion, suspect
from lnrc.config.dataset import Dataset
from lnrc.config.resources import Resources
from lnrc.data.pairs import TextPairs, read_pairs
from lnrc.data.readers.formats import Readable
from lnrc.data.tokenised import tokenise_dataset
from lnrc.training.run import RunConfig
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv, as_workbook

_PAGE_ROWS = 200
_FEW_PAIRS = 500

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Audit:
    """What `lnrc audit` reports. Pairs that are merely hard inflate the estimates."""

    pairs: int
    flagged: int
    estimated_noise_rate: float | None
    """None if the words say nothing of the labels, so that no rate can be told."""
    estimated_noise_rates: tuple[float, float] | None
    """For true negatives and for true positives."""
    review: Review | None
    page: str | None
    table: pd.DataFrame = field(repr=False, compare=False)


def audit_file(
    source: Readable,
    options: Dataset,
    network: RunConfig | None,
    encoder: str | None,
    resources: Resources,
    out: Path | None,
) -> Audit:
    """Rank a file's labels. What a reviewer has written in an earlier `out` is kept."""
    pairs = read_pairs(source, options)
    _earlier_verdicts(out, pairs)
    tokenised = tokenise_dataset({"train": pairs}, options)
    if len(pairs) < _FEW_PAIRS:
        _log.warning("With under %d pairs, the ranking and the estimate are rough.", _FEW_PAIRS)
    corpus = tokenised.corpus(tokenised.files, options.max_tokens)
    device = torch.device(resources.device)
    found = suspect(corpus, network, Encoder(encoder, device) if encoder else None, resources)
    # Read once more, since the reviewer may have gone on in the meantime.
    verdicts = _earlier_verdicts(out, pairs)
    table = _table(pairs, found, verdicts)
    if not isinstance(source, Path):
        table = table.set_axis(source.index[table.row])
    audit = Audit(
        pairs=len(table),
        flagged=int(table.is_label_issue.sum()),
        estimated_noise_rate=float(found.wrong.mean()) if found.rates else None,
        estimated_noise_rates=found.rates,
        review=verdicts.summary() if verdicts.by_pair else None,
        page=str(out.with_suffix(".html")) if out else None,
        table=table,
    )
    if out:
        page = _page(audit, Path(pairs.name).name, out.name)
        atomic.write(out, as_workbook(table) if out.suffix.lower() == ".xlsx" else as_csv(table))
        atomic.write(out.with_suffix(".html"), page)
    return audit


def _earlier_verdicts(out: Path | None, pairs: TextPairs) -> Verdicts:
    if out is None or not is_review(out):
        return Verdicts()
    try:
        return read_review(out, pairs)
    except InputError as error:
        raise InputError(f"{error} To keep what is in it, give another --out.") from None


def _table(pairs: TextPairs, found: Suspicion, verdicts: Verdicts) -> pd.DataFrame:
    labels, flagged = pairs.required_labels(), found.wrong > 0.5
    reviewed = pd.Series({i: each.label for i, each in verdicts.by_pair.items()}, dtype="Int8")
    columns = {
        "given_label": labels,
        "predicted_label": labels ^ flagged,
        "label_quality": (1 - found.wrong).round(6),
        "is_label_issue": flagged,
        "reason": found.reasons,
    }
    notes = {name: pd.Series(texts) for name, texts in verdicts.notes.items()}
    table = pd.DataFrame(pairs.columns() | columns).assign(**{COLUMN: reviewed}, **notes)
    return table.iloc[np.argsort(-found.wrong, kind="stable")].reset_index(drop=True)


def _page(audit: Audit, name: str, csv: str) -> str:
    loader = PackageLoader("lnrc.auditing", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    worst = audit.table.head(_PAGE_ROWS).to_dict("records")
    return environment.get_template("page.html.jinja").render(
        audit=audit, name=name, csv=csv, worst=worst
    )
