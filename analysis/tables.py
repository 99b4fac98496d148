"""The content of Tables 1 and 2: methods down the side, and noise rates under each data set."""

from dataclasses import astuple, dataclass

import pandas as pd

from lnrc.analysis.drawing import dataset_title
from lnrc.analysis.entries import Entry, column_entries, published_table, published_train_pairs
from lnrc.analysis.view import View
from lnrc.store.records import Manifest
from lnrc.utils.metrics import METRICS
from lnrc.utils.spreadsheet import as_csv

ONE_SEED = (
    "With one seed no method can be told from another, so nothing is marked or tested. "
    "Run the same sweep again with seeds=3: it trains only the new seeds."
)
_GAIN = "gain", "gain_low", "gain_high", "p_holm"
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
    rows = []
    for entry in table.entries:
        place, summary, gain = entry.result.place, entry.summary, entry.against_baseline
        rows.append(
            {"dataset": place.dataset, "noise_rate": place.noise.rate, "noise": place.noise.tag}
            | {"method": place.method, "metric": table.metric, "mean": summary and summary.mean}
            | {"std": summary and summary.spread, "seeds": len(entry.result.runs)}
            | {"accuracy": summary and summary.accuracy, "published": entry.published}
            | dict(
                zip(
                    _GAIN, astuple(gain)[: len(_GAIN)] if gain else [None] * len(_GAIN), strict=True
                )
            )
            | {"among_best": entry.among_best, "state": entry.result.state}
            | {
                "note": "Predicts one class."
                if summary and summary.one_class
                else entry.result.reason
            }
        )
    return as_csv(pd.DataFrame(rows, columns=None if rows else ["dataset"]).round(4))


def build_table(number: int, view: View) -> ResultTable:
    """Lay out the data sets that belong to Table 1 or to Table 2."""
    manifest, metric = view.manifest, view.metric
    names = [
        name
        for name, dataset in manifest.datasets.items()
        if (dataset.table or published_table(name) or 1) == number
    ]
    blocks = [_block(name, view) for name in names]
    notes = (
        [
            *view.warnings,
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
        told = any(entry.result.place.told_noise_rate for entry in entries)
        rows.append(Row(entries[0].result.place.shown_title + ("†" if told else ""), list(entries)))
    mark = ", chosen on clean dev labels" if view.manifest.datasets[name].clean_dev else ""
    return Block(
        dataset_title(name, view.manifest) + mark, [noise.heading for noise in noises], rows
    )


def _method_notes(view: View, entries: list[Entry]) -> list[str]:
    manifest, metric = view.manifest, view.metric
    count = "n" if view.seeds_differ else len(manifest.seeds)
    seeds = f"Mean ± standard deviation over {count} seeds."
    skipped = dict.fromkeys(e.result.reason for e in entries if e.result.state == "skipped")
    kinds = {entry.result.place.noise.kind for entry in entries}
    gaps = {entry.result.state: entry.result.reason for entry in entries}
    seed_lists = {tuple(each.seeds) for each in view.sweeps.values()}
    notes = {
        seeds: len(manifest.seeds) > 1,
        ONE_SEED: len(manifest.seeds) == 1 or any(len(e.result.runs) == 1 for e in entries),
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
            entry.summary.one_class for entry in entries if entry.summary
        ),
        f"– {' Or: '.join(skipped)}": bool(skipped),
        f"Pending: {gaps.get('pending')}": "pending" in gaps,
    }
    return [note for note, applies in notes.items() if applies]


def _protocol_notes(view: View, entries: list[Entry]) -> list[str]:
    notes = {
        name: f"{_search_note(manifest, entries)} Every choice, of the epoch too, is made by "
        f"{METRICS[manifest.search.metric].title} {_RULES[manifest.search.selection]}."
        for name, manifest in view.sweeps.items()
    }
    if len(alike := set(notes.values())) == 1:
        return [*alike]
    return [f"{name}: {note}" for name, note in notes.items()]


def _search_note(manifest: Manifest, entries: list[Entry]) -> str:
    cells = {place.cell for place in manifest.places}
    results = [entry.result for entry in entries if entry.result.place.cell in cells]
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
