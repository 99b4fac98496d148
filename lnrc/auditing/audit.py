"""`lnrc audit`: a file's pairs, the most suspect first, as a table and a page."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lnrc.auditing import review
from lnrc.auditing.cleaned import cleaned_target, write_cleaned
from lnrc.auditing.findings import Basis, Findings, Reviewing, find_errors
from lnrc.auditing.given_probabilities import read_probabilities
from lnrc.auditing.history import HISTORY
from lnrc.auditing.label_scores import score_labels
from lnrc.auditing.page import may_have_notes, page_beside, render_page
from lnrc.auditing.pair_keys import KEY, PairFinder, written
from lnrc.auditing.review import Corrections, Review, Verdicts
from lnrc.config.dataset import file_options
from lnrc.config.spec_file import load_train_spec
from lnrc.corpus.votes import Votes, VoteSummary
from lnrc.encoders.encoder import Encoder, encoder_advice
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.plugins.contract import check_model
from lnrc.reading.destinations import checked_output
from lnrc.reading.formats.opening import Readable, Source, as_source
from lnrc.reading.other_columns import with_other_columns
from lnrc.search.space import base_config
from lnrc.training.in_process import local_resources
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv, as_workbook

EPOCHS = 4
_CAVEATS: dict[Basis | None, str] = {
    None: "The words of these pairs do not predict their labels, so the rate is unknown",
    "random errors": "With one label a pair, a hard pair looks like a wrong label",
    "votes": "The range is from the votes, and allows for errors that people share",
    "verdicts": "The range is from the reviewed sample. Each skipped pair widens it",
}
_HOW_TO_NARROW = (
    "To narrow the range, judge 200 pairs in the page's order (review_order), and audit again with "
    "--corrections"
)

_log = logging.getLogger(__name__)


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
    flag_precision: tuple[float, float] | None
    """The share of the flagged labels to expect to be wrong, at either end of the interval."""
    estimated_noise_rate: float | None
    """From one label a pair, that of random errors alone. None if no rate can be told."""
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
        """Give the rate and the flags in a few sentences, without their last full stops."""
        rate = "Wrong labels: {:.1%} to {:.1%}".format(*self.noise_rate_interval)
        if self.noise_rate_basis in ("votes", "verdicts"):
            rate += f", most likely {self.estimated_noise_rate:.1%}"
        flags = f"Flagged for review: {self.flagged:,} of {self.pairs:,}"
        if self.flag_precision:
            flags += ". Expect {:.0%} to {:.0%} of those to be wrong".format(*self.flag_precision)
        is_narrow = self.noise_rate_basis == "verdicts"
        return [rate, flags, self.caveat, *([] if is_narrow else [_HOW_TO_NARROW])]


def audit(
    pairs: Source,
    *,
    out: str | Path | None = None,
    quick: bool = False,
    encoder: str | None = None,
    probabilities: str | None = None,
    corrections: Corrections = None,
    cleaned: str | Path | None = None,
    overwrite: bool = True,
    model: str | Mapping[str, Any] | None = None,
    epochs: int | None = None,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> Audit:
    """Rank the pairs of a file or a DataFrame by how likely their label is wrong.

    The result's `table` has the rows. With `out`, they are written as CSV or xlsx, with a page
    beside it, and what a reviewer has written there is kept. `quick` skips the network.
    `probabilities` names a column with your own model's held-out ones. `cleaned` is where to write
    the input again, with the labels that were reviewed in `out` or in `corrections`, which may be
    a list. Without `overwrite`, `out` replaces only an audit of the same pairs. `options` say how
    the file is read.
    """
    source, dataset = as_source(pairs), file_options(options)
    resources = local_resources(device, engine)
    out = checked_output(out, [source], ".csv", ".xlsx") if out else None
    reviews = review.as_sources(corrections)
    cleaned = cleaned_target(cleaned, source, out, *reviews) if cleaned else None
    if quick and (model is not None or epochs is not None or engine != "auto"):
        raise InputError("--quick trains no network. Leave out --model, --epochs and --engine.")
    asked = {"method": "guided", "model": model, "epochs": EPOCHS if epochs is None else epochs}
    network = None if quick else replace(base_config(load_train_spec(asked)), selection="labels")
    if network and network.model.code:
        check_model(network.model, dataset.vector_size)
    if pretrained := Encoder.find(str(encoder), resources.device) if encoder else None:
        pretrained.load()

    loaded = load_files({"train": source}, dataset, with_others=True)
    file, votes = loaded.source.files["train"], loaded.source.votes["train"]
    if len(file.layout.labels) <= 2 and dataset.threshold is None:
        # `given_label` says all that the input's own column does.
        file.others.pop(str(file.layout.columns["label"]), None)
    finder = PairFinder(file)
    if out and out.exists() and not (overwrite or review.is_audit_of(out, finder)):
        raise InputError(f"{out} exists, and is no audit of {file.name}. Give --out a name.")
    Verdicts(finder, reviews, out)
    own = read_probabilities(file, probabilities) if probabilities else None
    whole = make_corpus(loaded, dataset, held_out=())[0]
    # The votes are weighed against the model afterwards, so it must not lean on their agreement.
    whole = replace(whole, train=replace(whole.train, doubt=None), is_for_use=True)
    corpus, row_of = whole.without_copies()
    row_of = row_of[votes.pair_of_row] if votes else row_of
    given = None if own is None else np.bincount(row_of, own) / np.bincount(row_of)
    scores = score_labels(corpus, network, pretrained, resources, given)
    unreviewed = find_errors(scores, row_of, file.required_labels(), votes)

    # Read once more, since the reviewer may have gone on in the meantime.
    verdicts = Verdicts(finder, reviews, out, bool(out and out.exists() and may_have_notes(out)))
    reviewing = Reviewing(unreviewed, np.array(finder.keys))
    found, (rank, weight) = reviewing.with_verdicts(verdicts.by_pair), reviewing.order_of_rows()
    drawn = {"review_order": rank, "review_weight": weight, KEY: [*map(written, finder.keys)]}
    result = Audit(
        pairs=len(file),
        flagged=int(found.flagged.sum()),
        flag_precision=found.flag_precision(),
        estimated_noise_rate=found.rate.value if found.basis else None,
        noise_rate_interval=(found.rate.low, found.rate.high),
        noise_rate_basis=found.basis,
        estimated_noise_rates=scores.rates,
        votes=votes.summary() if votes else None,
        annotators=_annotators(votes, found) if votes else [],
        review=verdicts.report(unreviewed.flagged.tolist()),
        page=str(page_beside(out)) if out else None,
        table=_table(source, _columns(found, votes) | drawn, verdicts),
        cleaned=str(cleaned) if cleaned else None,
        advice=None if encoder else encoder_advice(corpus),
        caveat=_CAVEATS[found.basis],
    )
    if out:
        _write(result, Path(file.name).name, out, verdicts)
    if cleaned:
        write_cleaned(source, dataset, file, verdicts.labels(finder.keys), cleaned)
    return result


def _annotators(votes: Votes, found: Findings) -> list[Annotator]:
    counts, accuracy = np.bincount(votes.annotator), found.accuracy
    if accuracy is None:
        match = abs(found.labels - found.wrong)[votes.first_row][votes.pair]
        accuracy = 1 - np.bincount(votes.annotator, abs(votes.labels - match)) / counts
    each = votes.names, counts.tolist(), accuracy.round(4).tolist()
    named = (one for one in map(Annotator, *each) if one.name)
    return sorted(named, key=lambda one: -one.accuracy)


def _columns(found: Findings, votes: Votes | None) -> dict[str, Any]:
    columns = {
        "given_label": found.labels,
        "predicted_label": found.labels ^ found.flagged,
        "label_quality": (1 - found.wrong).round(6),
        "is_label_issue": found.flagged,
        "reason": found.reasons,
    }
    if votes:
        against, in_favour = votes.counts[votes.pair_of_row].T
        consensus = found.consensus, abs((found.consensus == found.labels) - found.wrong).round(6)
        columns |= zip(review.OF_VOTES, (*consensus, in_favour, against), strict=True)
    return columns


def _table(source: Readable, columns: dict[str, Any], verdicts: Verdicts) -> pd.DataFrame:
    pairs, keys, histories = verdicts.finder.pairs, verdicts.finder.keys, verdicts.histories
    table = pd.DataFrame(pairs.columns() | columns)
    table[review.COLUMN] = pd.Series(verdicts.labels(keys), dtype="Int8").replace(-1, pd.NA)
    sources = {key: events[-1].source for key, events in histories.items() if events[-1].source}
    cells = {key: " | ".join(map(str, events)) for key, events in histories.items()}
    for name, values in (review.SOURCE, sources), (HISTORY, cells):
        if values:
            table[name] = [*map(values.get, keys)]
    table = with_other_columns(table, pairs, source)
    for name, texts in verdicts.notes.items():
        table[name] = pd.Series(dict(enumerate(table.get(name, ()))) | texts, dtype=object)
    table = table.sort_values("label_quality", kind="stable", ignore_index=True)
    return table if isinstance(source, Path) else table.set_axis(source.index[table.row])


def _write(audit: Audit, name: str, out: Path, verdicts: Verdicts) -> None:
    page, is_workbook = page_beside(out), out.suffix.lower() == ".xlsx"
    if page != (usual := out.with_suffix(".html")):
        _log.warning("%s is not an audit's page, so it stays, and the page is %s.", usual, page)
    if verdicts.unmatched:
        atomic.write(out.with_suffix(review.UNMATCHED), as_csv(pd.DataFrame(verdicts.unmatched)))
    atomic.write(out, as_workbook(audit.table) if is_workbook else as_csv(audit.table))
    atomic.write(page, render_page(audit.table, out, bool(verdicts.notes), audit=audit, name=name))
    if not verdicts.unmatched and review.is_review(out.with_suffix(review.UNMATCHED)):
        out.with_suffix(review.UNMATCHED).unlink()
