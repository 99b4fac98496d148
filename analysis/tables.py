"""The content of Tables 1 and 2: methods down the side, and noise rates under each data set."""

from dataclasses import dataclass

from lnrc.analysis.drawing import dataset_title
from lnrc.analysis.entries import Entry, column_entries
from lnrc.analysis.published import published_table, published_train_pairs
from lnrc.store.records import Manifest
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS

_TITLES = {1: "Test {} by noise rate", 2: "Test {} by training set size"}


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
class Table:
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


def build_table(number: int, manifest: Manifest, results: list[Result], metric: str) -> Table:
    """Lay out the data sets that belong to Table 1 or to Table 2."""
    names = [
        name
        for name, dataset in manifest.datasets.items()
        if (dataset.table or published_table(name) or 1) == number
    ]
    blocks = [_block(name, manifest, results, metric) for name in names]
    notes = (
        [*_method_notes(manifest, _entries(blocks), metric), *_data_notes(names, manifest, blocks)]
        if names
        else [f"No data set of this sweep belongs here. They are all in Table {3 - number}."]
    )
    gaps = [entry.result for entry in _entries(blocks) if entry.result.state == "failed"]
    notes += [f"Failed: {result.place.name}. {result.reason}" for result in gaps]
    return Table(number, metric, _TITLES[number].format(METRICS[metric].heading), blocks, notes)


def _entries(blocks: list[Block]) -> list[Entry]:
    return [entry for block in blocks for row in block.rows for entry in row.entries]


def _block(name: str, manifest: Manifest, results: list[Result], metric: str) -> Block:
    own = [result for result in results if result.place.dataset == name and not result.place.varies]
    kinds = list(dict.fromkeys(result.place.noise.kind for result in own))
    noises = sorted(
        {result.place.noise for result in own},
        key=lambda n: (kinds.index(n.kind), n.rate, n.skew, n.assumed or 0),
    )
    columns = [
        column_entries([r for r in own if r.place.noise == n], manifest, metric) for n in noises
    ]
    rows = []
    for entries in zip(*columns, strict=True):
        told = any(entry.result.place.told_noise_rate for entry in entries)
        rows.append(Row(entries[0].result.place.title + "†" * told, list(entries)))
    return Block(dataset_title(name, manifest), [noise.heading for noise in noises], rows)


def _method_notes(manifest: Manifest, entries: list[Entry], metric: str) -> list[str]:
    seeds = "Mean ± standard deviation, with the number of seeds as a subscript."
    alone = "One seed, so no spread is known, and tests allow for the choice of test pairs alone."
    kinds = {entry.result.place.noise.kind for entry in entries}
    gaps = {entry.result.state: entry.result.reason for entry in entries}
    notes = {
        seeds if manifest.seeds > 1 else alone: True,
        _search_note(manifest, entries): True,
        f"Every choice, of the epoch too, is made by {METRICS[manifest.search.metric].title} on "
        "noisy dev labels.": True,
        "Differences are tested only in tables of accuracy.": metric != "accuracy",
        "A time limit ended some searches early.": any(e.result.timed_out for e in entries),
        "In brackets: the figure published by Li et al., from one run on their own split.": any(
            entry.theirs for entry in entries
        ),
        "Bold: cannot be told from the best of its column, by paired tests at 5% with Holm's "
        "correction.": any(entry.among_best for entry in entries),
        "↑↓: differs from Standard, by the same tests.": any(e.against_standard for e in entries),
        "A column a/b flips a% of the negatives and b% of the positives.": "class" in kinds,
        "With given labels, the test labels are unverified too.": "given" in kinds,
        "° Not tuned.": any(entry.untuned for entry in entries),
        "† Told the true noise rate.": any(e.result.place.told_noise_rate for e in entries),
        "‡ A network predicts one class for nearly every test pair.": any(
            entry.summary.one_class for entry in entries if entry.summary
        ),
        f"– {gaps.get('skipped')}": "skipped" in gaps,
        f"Pending: {gaps.get('pending')}": "pending" in gaps,
    }
    return [note for note, applies in notes.items() if applies]


def _search_note(manifest: Manifest, entries: list[Entry]) -> str:
    if manifest.trials == 1:
        return "Parameters are not tuned."
    count = len(manifest.search.trial_seeds(manifest.seed_list))
    seeds = "one seed" if count == 1 else f"{count} seeds"
    halving = ", with successive halving" * (manifest.search.pruner == "halving")
    note = f"Parameters are the best of up to {manifest.trials} trials on {seeds}{halving}."
    if manifest.shared_space:
        return f"{note} Every network's search covers {', '.join(manifest.shared_space)}."
    if not any("learning_rate" in key for entry in entries for key in entry.result.searched):
        return f"{note} The learning rate is not tuned."
    return note


def _data_notes(names: list[str], manifest: Manifest, blocks: list[Block]) -> list[str]:
    notes = []
    for name, block in zip(names, blocks, strict=True):
        dataset = manifest.datasets[name]
        note = f"{name}: {dataset.describe()}."
        if any(entry.theirs for entry in _entries([block])):
            theirs = published_train_pairs(name)
            note += f" The paper trained on {theirs:,} pairs." * (theirs != dataset.train_pairs)
        notes.append(note)
    return notes
