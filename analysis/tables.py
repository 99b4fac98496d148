"""The content of Tables 1 and 2: methods down the side, and noise rates under each data set."""

from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from lnrc.analysis.drawing import dataset_title
from lnrc.analysis.entries import Entry, column_entries, published_train_pairs, table_number
from lnrc.analysis.view import View
from lnrc.store.records import Manifest
from lnrc.store.results import Result
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS
from lnrc.utils.spreadsheet import as_csv

ONE_SEED = (
    "With one seed no method can be told from another, so nothing is marked or tested. "
    "Run the same sweep again with seeds=3: it trains only the new seeds."
)
_GAIN = {"gain": "mean", "gain_low": "low", "gain_high": "high", "p_holm": "p"}
_RULES = {
    "labels": "on the dev labels (selection rule: labels)",
    "posterior": "against the posterior of each dev label (selection rule: posterior)",
}


class Shown(NamedTuple):
    """What stands in a cell of a table. The page alone shows its `state` and its `tooltip`."""

    ours: str
    theirs: str = ""
    bold: bool = False
    state: str = "done"
    tooltip: str = ""


class Row(NamedTuple):
    """One method on one data set."""

    title: str
    cells: list[Shown]


class Block(NamedTuple):
    """One data set."""

    title: str
    headings: list[str]
    rows: list[Row]


class Table(NamedTuple):
    """A table for any format, with all that a reader must know about it in its notes."""

    name: str
    """The stem of its files."""
    title: str
    corner: str
    blocks: list[Block]
    notes: list[str]
    records: list[dict[str, Any]]
    """The rows of its CSV file."""

    @property
    def csv(self) -> str:
        """The text of its CSV file."""
        return as_csv(pd.DataFrame(self.records or {"dataset": []}).round(4))


class Grid(NamedTuple):
    """A data set's entries by row and noise."""

    dataset: str
    title: str
    headings: list[str]
    rows: list[list[Entry]]


def _csv_row(entry: Entry) -> dict[str, object]:
    place, gain = entry.result.place, entry.against_baseline
    return {
        "dataset": place.dataset,
        "noise_rate": place.noise.rate,
        "noise": place.noise.tag,
        "method": place.method,
        "metric": entry.view.metric,
        "mean": entry.mean,
        "std": entry.spread,
        "seeds": len(entry.result.runs),
        "accuracy": entry.mean_of("accuracy"),
        "published": entry.published,
        **{column: gain and getattr(gain, part) for column, part in _GAIN.items()},
        "among_best": entry.among_best,
        "state": entry.result.state,
        "note": "Predicts one class." if entry.one_class else entry.result.reason,
        "trusted_pairs": place.trusted_pairs,
        "other_settings": entry.other_settings,
    }


def build_grids(view: View) -> list[Grid]:
    """Work out the entries of each data set, with their tests."""
    grids = []
    for name, dataset in view.manifest.datasets.items():
        own = [r for r in view.results if r.place.dataset == name and not r.place.varies]
        kinds = list(dict.fromkeys(result.place.noise.kind for result in own))
        noises = sorted(
            dict.fromkeys(result.place.noise for result in own),
            key=lambda n: (kinds.index(n.kind), n.rate, n.skew),
        )
        columns = [column_entries([r for r in own if r.place.noise == n], view) for n in noises]
        mark = ", chosen on clean dev labels" if dataset.clean_dev else ""
        title, rows = dataset_title(name, view.manifest) + mark, zip(*columns, strict=True)
        grids.append(Grid(name, title, [noise.heading for noise in noises], [*map(list, rows)]))
    return grids


def build_table(number: int, view: View, grids: list[Grid]) -> Table:
    """Lay out the data sets that belong to Table 1 or to Table 2."""
    datasets = view.manifest.datasets
    grids = [grid for grid in grids if table_number(grid.dataset, datasets[grid.dataset]) == number]
    entries = [entry for grid in grids for row in grid.rows for entry in row]
    notes = [f"No data set of this sweep belongs here. They are all in Table {3 - number}."]
    if grids:
        notes = [*view.manifest.warnings, *_method_notes(view, entries), *map(_data_note, grids)]
    failed = [entry.result for entry in entries if entry.result.state == "failed"]
    notes += [f"Failed: {result.place.name}. {result.reason}" for result in failed]
    sizes = {datasets[grid.dataset].train_pairs for grid in grids}
    by = "training set size and noise rate" if number == 2 and len(sizes) > 1 else "noise rate"
    blocks = []
    for grid in grids:
        rows = [Row(row_title(row), [*map(_shown, row)]) for row in grid.rows]
        blocks.append(Block(grid.title, grid.headings, rows))
        if any(run.new_sentences for row in grid.rows for e in row for run in e.result.runs):
            rows = [Row(row_title(row), [*map(_on_new_sentences, row)]) for row in grid.rows]
            blocks.append(Block(f"{grid.title}, on new sentences alone", grid.headings, rows))
    title = f"Test {METRICS[view.metric].heading} by {by}"
    return Table(
        f"table{number}", title, "Noise rate (%)", blocks, notes, [*map(_csv_row, entries)]
    )


def row_title(row: list[Entry]) -> str:
    """Return a row's name with its marks."""
    marks = "†" if any(entry.result.place.told_noise_rate for entry in row) else ""
    marks += "¶" if any(entry.result.place.trusted_pairs for entry in row) else ""
    marks += "§" if any(entry.other_settings for entry in row) else ""
    return row[0].result.place.shown_title + marks


def _shown(entry: Entry) -> Shown:
    result = entry.result
    tooltip = result.reason or format_params(result.params)
    return Shown(entry.ours, entry.theirs, entry.bold, result.state, tooltip)


def _on_new_sentences(entry: Entry) -> Shown:
    found = [run.new_sentences for run in entry.result.runs]
    scores = [entry.metric.shown(each[entry.view.metric]) for each in found if each]
    return Shown(entry.metric.format(fmean(scores)) if scores else "–")


def _method_notes(view: View, entries: list[Entry]) -> list[str]:
    manifest, metric = view.manifest, view.metric
    most = max(manifest.seed_counts, default=1)
    seeds = f"Mean ± standard deviation over {'n' if view.seeds_differ else most} seeds."
    skipped = dict.fromkeys(e.result.reason for e in entries if e.result.state == "skipped")
    kinds = {entry.result.place.noise.kind for entry in entries}
    gaps = {entry.result.state: entry.result.reason for entry in entries}
    seed_lists = {tuple(manifest.seeds_of(place)) for place in manifest.places if place.cell}
    notes = {
        seeds: most > 1,
        ONE_SEED: 1 in manifest.seed_counts and not manifest.shard,
        "Two cells are tested on the seeds that they share, and not at all with under two.": (
            len(seed_lists) > 1
        ),
        **dict.fromkeys(_protocol_notes(view, entries), True),
        f"Testing {METRICS[metric].title} needs the runs' predictions, which some lack.": any(
            metric not in ("accuracy", *run.test_blocks) for e in entries for run in e.result.runs
        ),
        **{
            f"{place.title} starts from the winner of {place.origin}.": True
            for place in (entry.result.place for entry in entries)
            if place.origin
        },
        "A time limit ended some searches early.": any(e.result.timed_out for e in entries),
        "In brackets: the figure published by Li et al., from one run on their own split.": any(
            entry.theirs for entry in entries
        ),
        "Bold: cannot be told from the best of its column, by paired tests at 5% with Holm's "
        "correction.": any(entry.bold for entry in entries),
        "A column has no bold where paired tests at 5% can tell no cell from its best.": any(
            entry.among_best and not entry.bold for entry in entries
        ),
        f"↑↓: differs from {view.baseline_title}, by a paired test at 5%.": any(
            entry.verdict for entry in entries
        ),
        f"No cell differs from {view.baseline_title}, by a paired test at 5%.": any(
            entry.against_baseline for entry in entries
        )
        and not any(entry.verdict for entry in entries),
        "A column a/b flips a% of the negatives and b% of the positives.": "class" in kinds,
        "With given labels, the test labels are unverified too.": any(
            place.noise.kind == "given"
            and not place.noise.name
            and not manifest.datasets[place.dataset].has_gold
            for place in (entry.result.place for entry in entries)
        ),
        "° Not tuned.": any(entry.untuned for entry in entries),
        "† Told the true noise rate.": any(e.result.place.told_noise_rate for e in entries),
        **{
            f"¶ {at.shown_title} reads {at.trusted_pairs} true labels of {at.dataset}.": True
            for at in (entry.result.place for entry in entries)
            if at.trusted_pairs
        },
        "‡ A network predicts one class for nearly every test pair.": any(
            entry.one_class for entry in entries
        ),
        **{
            f"§ {entry.result.place.shown_title} has {entry.other_settings}.": True
            for entry in entries
            if entry.other_settings
        },
        f"– {' Or: '.join(skipped)}": bool(skipped),
        f"Pending: {gaps.get('pending')}": "pending" in gaps,
    }
    return [note for note, applies in notes.items() if applies]


def _protocol_notes(view: View, entries: list[Entry]) -> list[str]:
    """Say how the cells were tuned and chosen: for each sweep's rows, unless all are alike."""
    notes: dict[str, list[Result]] = {}
    for name, manifest in view.sweeps.items():
        own = [
            e.result
            for e in entries
            if e.result.place.cell and (e.result.place.sweep or "") == name
        ]
        rule = f"{METRICS[manifest.search.metric].title} {_RULES[manifest.search.selection]}"
        note = f"{_search_note(manifest, own)} Every choice, of the epoch too, is made by {rule}."
        for result in own:
            notes.setdefault(note, []).append(result)
    return [
        f"{', '.join(dict.fromkeys(r.place.shown_title for r in own))}: {note}"
        if len(notes) > 1
        else note
        for note, own in notes.items()
    ]


def _search_note(manifest: Manifest, results: list[Result]) -> str:
    if any(each.place.is_reused for each in results) and all(len(r.trials) < 2 for r in results):
        return "Parameters are the winners of an earlier search."
    if manifest.trials == 1 or not any(
        each.searched or each.state == "pending" for each in results
    ):
        return "Parameters are not tuned."
    count = len(manifest.search.trial_seeds(manifest.seeds))
    seeds = "one seed" if count == 1 else f"{count} seeds"
    halving = ", with successive halving" if manifest.search.pruner == "halving" else ""
    note = f"Parameters are the best of up to {manifest.trials} trials on {seeds}{halving}."
    if manifest.shared_space:
        return f"{note} Every network's search covers {', '.join(manifest.shared_space)}."
    if not any("learning_rate" in key for each in results for key in each.searched):
        return f"{note} The learning rate is not tuned."
    return note


def _data_note(grid: Grid) -> str:
    dataset = grid.rows[0][0].dataset
    note = f"{grid.dataset}: {dataset.describe()}."
    places = {
        e.result.place.noise: e.result.place for row in grid.rows for e in row if e.result.runs
    }
    for place in (each for each in places.values() if each.wrong_labels is not None):
        note += (
            f" Under {place.noise.heading}, {place.wrong_labels:.1%} of {place.train_pairs:,} "
            "training labels are wrong."
        )
    if any(entry.theirs for row in grid.rows for entry in row):
        theirs = published_train_pairs(grid.dataset)
        note += "" if theirs == dataset.train_pairs else f" The paper trained on {theirs:,} pairs."
    return note
