"""The content of Tables 1 and 2: methods down the side, and noise rates under each data set."""

from dataclasses import dataclass

import pandas as pd

from lnrc.analysis.drawing import dataset_title
from lnrc.analysis.entries import Entry, column_entries, published_train_pairs, table_number
from lnrc.analysis.view import View
from lnrc.store.records import Manifest
from lnrc.store.results import Result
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


@dataclass(frozen=True)
class Row:
    """One method on one data set."""

    title: str
    entries: list[Entry]


@dataclass(frozen=True)
class Block:
    """One data set."""

    title: str
    rates: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class ResultTable:
    """A table, with all that a reader must know about it in its notes."""

    number: int
    metric: str
    title: str
    blocks: list[Block]
    notes: list[str]

    @property
    def entries(self) -> list[Entry]:
        """Every cell, row by row."""
        return _entries(self.blocks)


def table_csv(table: ResultTable) -> str:
    """Write a row for each cell, finished or not. `mean` and `std` are of the table's metric."""
    rows = [_csv_row(entry) for entry in table.entries]
    return as_csv(pd.DataFrame(rows, columns=None if rows else ["dataset"]).round(4))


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
        "other_settings": entry.other_settings,
    }


def build_table(number: int, view: View) -> ResultTable:
    """Lay out the data sets that belong to Table 1 or to Table 2."""
    manifest, metric = view.manifest, view.metric
    names = [name for name, each in manifest.datasets.items() if table_number(name, each) == number]
    blocks = [_block(name, view) for name in names]
    notes = (
        [
            *manifest.warnings,
            *_method_notes(view, _entries(blocks)),
            *_data_notes(names, manifest, blocks),
        ]
        if names
        else [f"No data set of this sweep belongs here. They are all in Table {3 - number}."]
    )
    gaps = [entry.result for entry in _entries(blocks) if entry.result.state == "failed"]
    notes += [f"Failed: {result.place.name}. {result.reason}" for result in gaps]
    sizes = {manifest.datasets[name].train_pairs for name in names}
    by = "training set size and noise rate" if number == 2 and len(sizes) > 1 else "noise rate"
    return ResultTable(number, metric, f"Test {METRICS[metric].heading} by {by}", blocks, notes)


def _entries(blocks: list[Block]) -> list[Entry]:
    return [entry for block in blocks for row in block.rows for entry in row.entries]


def _block(name: str, view: View) -> Block:
    own = [each for each in view.results if each.place.dataset == name and not each.place.varies]
    kinds = list(dict.fromkeys(result.place.noise.kind for result in own))
    noises = sorted(
        {result.place.noise for result in own},
        key=lambda n: (kinds.index(n.kind), n.rate, n.skew, n.assumed or 0),
    )
    columns = [column_entries([r for r in own if r.place.noise == n], view) for n in noises]
    rows = []
    for entries in zip(*columns, strict=True):
        marks = "†" if any(entry.result.place.told_noise_rate for entry in entries) else ""
        marks += "§" if any(entry.other_settings for entry in entries) else ""
        rows.append(Row(entries[0].result.place.shown_title + marks, list(entries)))
    mark = ", chosen on clean dev labels" if view.manifest.datasets[name].clean_dev else ""
    return Block(
        dataset_title(name, view.manifest) + mark, [noise.heading for noise in noises], rows
    )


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
            place.noise.kind == "given" and not manifest.datasets[place.dataset].has_gold
            for place in (entry.result.place for entry in entries)
        ),
        "° Not tuned.": any(entry.untuned for entry in entries),
        "† Told the true noise rate.": any(e.result.place.told_noise_rate for e in entries),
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


def _data_notes(names: list[str], manifest: Manifest, blocks: list[Block]) -> list[str]:
    notes = []
    for name, block in zip(names, blocks, strict=True):
        dataset = manifest.datasets[name]
        note = f"{name}: {dataset.describe()}."
        if any(entry.theirs for entry in _entries([block])):
            theirs = published_train_pairs(name)
            if theirs != dataset.train_pairs:
                note += f" The paper trained on {theirs:,} pairs."
        notes.append(note)
    return notes
