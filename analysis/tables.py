"""The content of Tables 1 and 2: methods down the side, and noise rates under each data set."""

from dataclasses import dataclass

from lnrc.analysis.published import published_accuracy, published_table, published_train_pairs
from lnrc.analysis.statistics import Summary, summarise
from lnrc.store.records import Manifest
from lnrc.store.results import Result

_TITLES = {1: "Test accuracy (%) by noise rate", 2: "Test accuracy (%) by training set size"}


@dataclass(frozen=True)
class Entry:
    """A cell as a table shows it."""

    result: Result
    summary: Summary | None
    published: float | None

    @property
    def ours(self) -> str:
        """Our figure with its marks, or a word for why there is none."""
        if self.summary is None:
            return "–" if self.result.state == "skipped" else self.result.state
        spread = "" if self.summary.spread is None else f" ± {self.summary.spread:.2f}"
        return f"{self.summary.mean:.2f}{spread}{'‡' * self.summary.one_class}"

    @property
    def theirs(self) -> str:
        """The paper's figure in brackets, if it has one."""
        return "" if self.published is None else f"({self.published:.2f})"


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
    title: str
    blocks: list[Block]
    notes: list[str]

    @property
    def entries(self) -> list[Entry]:
        """Every cell, row by row."""
        return _entries(self.blocks)


def build_table(number: int, manifest: Manifest, results: list[Result]) -> Table:
    """Lay out the data sets that belong to Table 1 or to Table 2."""
    names = [
        name
        for name, dataset in manifest.datasets.items()
        if (dataset.table or published_table(name) or 1) == number
    ]
    blocks = [_block(name, manifest, results) for name in names]
    notes = (
        [*_method_notes(manifest, _entries(blocks)), *_data_notes(names, manifest, blocks)]
        if names
        else [f"No data set of this sweep belongs here. They are all in Table {3 - number}."]
    )
    gaps = [entry.result for entry in _entries(blocks) if entry.result.state == "failed"]
    notes += [f"Failed: {result.place.name}. {result.reason}" for result in gaps]
    return Table(number, _TITLES[number], blocks, notes)


def _entries(blocks: list[Block]) -> list[Entry]:
    return [entry for block in blocks for row in block.rows for entry in row.entries]


def _block(name: str, manifest: Manifest, results: list[Result]) -> Block:
    dataset = manifest.datasets[name]
    own = [result for result in results if result.place.dataset == name and not result.place.varies]
    rows = []
    for method in dict.fromkeys(result.place.method for result in own):
        cells = sorted(
            (r for r in own if r.place.method == method), key=lambda r: r.place.noise_rate
        )
        entries = [Entry(r, summarise(r), published_accuracy(r.place, dataset)) for r in cells]
        rows.append(Row(cells[0].place.title + "†" * cells[0].place.told_noise_rate, entries))
    rates = [f"{entry.result.place.noise_rate * 100:g}" for entry in rows[0].entries]
    return Block(name + " (synthetic)" * dataset.synthetic, rates, rows)


def _method_notes(manifest: Manifest, entries: list[Entry]) -> list[str]:
    seeds = f"Mean ± standard deviation of {manifest.seeds} seeds."
    search = f"Parameters are the best of up to {manifest.trials} trials on the first seed."
    gaps = {entry.result.state: entry.result.reason for entry in entries}
    notes = {
        seeds if manifest.seeds > 1 else "One seed, so no spread is known.": True,
        search if manifest.trials > 1 else "Parameters are not tuned.": True,
        "Every choice, of the epoch too, is made on noisy dev labels.": True,
        "In brackets: the figure published by Li et al., from one run on their own split.": any(
            entry.theirs for entry in entries
        ),
        "† Told the true noise rate.": any(e.result.place.told_noise_rate for e in entries),
        "‡ A network predicts one class for nearly every test pair.": any(
            entry.summary.one_class for entry in entries if entry.summary
        ),
        f"– {gaps.get('skipped')}": "skipped" in gaps,
        f"Pending: {gaps.get('pending')}": "pending" in gaps,
    }
    return [note for note, applies in notes.items() if applies]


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
