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
from lnrc.auditing.label_scores import score_labels
from lnrc.auditing.page import may_have_notes, page_beside, render_page
from lnrc.auditing.pair_keys import KEY, PairFinder, written
from lnrc.auditing.review import Review, Verdicts, read_review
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
from lnrc.reading.text_pairs import TextPairs
from lnrc.search.space import base_config
from lnrc.training.in_process import local_resources
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv, as_workbook

EPOCHS, _FEW_PAIRS = 4, 500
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
        rate = f"{self.estimated_noise_rate:.1%}" if self.noise_rate_basis else "unknown"
        figures = f"Estimated noise rate: {rate} (95% interval: {low:.1%} to {high:.1%})"
        is_narrow = self.noise_rate_basis == "verdicts"
        return [figures, self.caveat, *([] if is_narrow else [_HOW_TO_NARROW])]


def audit(
    pairs: Source,
    *,
    out: str | Path | None = None,
    quick: bool = False,
    encoder: str | None = None,
    probabilities: str | None = None,
    corrections: Source | None = None,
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
    the input again, with the labels that were reviewed in `out` or in `corrections`. Without
    `overwrite`, `out` replaces only an audit of the same pairs. `options` say how the file is read.
    """
    source, dataset = as_source(pairs), file_options(options)
    resources = local_resources(device, engine)
    out = checked_output(out, [source], ".csv", ".xlsx") if out else None
    corrections = None if corrections is None else as_source(corrections)
    cleaned = cleaned_target(cleaned, source, out, corrections) if cleaned else None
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
    file.others.pop(str(file.layout.columns["label"]), None)
    finder = PairFinder(file)
    if out and out.exists() and not (overwrite or review.is_audit_of(out, finder)):
        raise InputError(f"{out} exists, and is no audit of {file.name}. Give --out a name.")
    _verdicts(finder, out, corrections)
    own = read_probabilities(file, probabilities) if probabilities else None
    if len(file) < _FEW_PAIRS:
        _log.warning("With under %d pairs, the ranking and the estimate are rough.", _FEW_PAIRS)
    whole = make_corpus(loaded, dataset, held_out=())[0]
    # The votes are weighed against the model afterwards, so it must not lean on their agreement.
    whole = replace(whole, train=replace(whole.train, doubt=None), is_for_use=True)
    corpus, row_of = whole.without_copies()
    row_of = row_of[votes.pair_of_row] if votes else row_of
    given = None if own is None else np.bincount(row_of, own) / np.bincount(row_of)
    scores = score_labels(corpus, network, pretrained, resources, given)
    unreviewed = find_errors(scores, corpus.train.labels, row_of, file.required_labels(), votes)

    # Read once more, since the reviewer may have gone on in the meantime.
    verdicts = _verdicts(finder, out, corrections)
    reviewing = Reviewing(unreviewed, np.array(finder.keys))
    found, (rank, weight) = reviewing.with_verdicts(verdicts), reviewing.order_of_rows()
    drawn = {"review_order": rank, "review_weight": weight, KEY: [*map(written, finder.keys)]}
    result = Audit(
        pairs=len(file),
        flagged=int(found.flagged.sum()),
        estimated_noise_rate=found.rate.value if found.basis else None,
        noise_rate_interval=(found.rate.low, found.rate.high),
        noise_rate_basis=found.basis,
        estimated_noise_rates=found.rates,
        votes=votes.summary() if votes else None,
        annotators=_annotators(votes, found) if votes else [],
        review=_summary(verdicts, unreviewed),
        page=str(page_beside(out)) if out else None,
        table=_table(source, file, _columns(found, votes) | drawn, verdicts),
        cleaned=str(cleaned) if cleaned else None,
        advice=None if encoder else encoder_advice(corpus),
        caveat=_CAVEATS[found.basis],
    )
    if out:
        _write(result, Path(file.name).name, out, has_notes=bool(verdicts.notes))
    if cleaned:
        write_cleaned(source, dataset, file, verdicts, cleaned)
    return result


def _verdicts(finder: PairFinder, out: Path | None, source: Readable | None) -> Verdicts:
    """Gather the verdicts of an earlier `out`, and of the corrections in `source`."""
    verdicts = Verdicts()
    if out and review.is_review(out):
        try:
            verdicts = read_review(out, finder, with_notes=may_have_notes(out))
        except InputError as error:
            raise InputError(f"{error} To keep what is in it, give another --out.") from None
    if source is None:
        return verdicts
    later = read_review(source, finder)
    if not isinstance(source, Path) or not out:
        return verdicts.updated(later, "")
    if source.resolve() == out.resolve():
        return verdicts
    if out.exists() and source.exists() and out.stat().st_mtime > source.stat().st_mtime:
        for key, own in verdicts.by_pair.items():
            if own.is_new and later.by_pair.get(key, own).label != own.label:
                raise InputError(
                    f"Row {finder.pairs.positions[own.rows[0]]} has a newer verdict in {out} than "
                    f"in {source}. Make them agree, or leave out --corrections."
                )
    return verdicts.updated(later, str(source))


def _summary(verdicts: Verdicts, unreviewed: Findings) -> Review | None:
    """Count the verdicts against the flags that the audit raises without them."""
    labels, flagged = unreviewed.labels.tolist(), unreviewed.flagged.tolist()
    judged = {
        key: each._replace(given=labels[each.rows[0]], flagged=flagged[each.rows[0]])
        for key, each in verdicts.by_pair.items()
    }
    return Verdicts(judged).summary() if judged else None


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
        match = abs(found.labels - found.wrong)
        consensus = (match > 0.5).astype(np.int8), np.maximum(match, 1 - match).round(6)
        columns |= zip(review.OF_VOTES, (*consensus, in_favour, against), strict=True)
    return columns


def _table(
    source: Readable, pairs: TextPairs, columns: dict[str, Any], verdicts: Verdicts
) -> pd.DataFrame:
    filled = {index: each for each in verdicts.by_pair.values() for index in each.rows}
    table = pd.DataFrame(pairs.columns() | columns)
    table[review.COLUMN] = pd.Series({n: each.label for n, each in filled.items()}, dtype="Int8")
    if sources := {n: each.source for n, each in filled.items() if each.source}:
        table[review.SOURCE] = pd.Series(sources, dtype=object)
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
