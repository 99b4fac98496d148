"""The JSON records of a sweep folder. `docs/sweep-folder.md` describes the format.

Users keep these files, so a field may be added with a default, but any other change needs a new
`FORMAT` and a migration.
"""

import base64
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lnrc.config.noise import Noise
from lnrc.config.search import SearchConfig
from lnrc.config.settings import Params, Record
from lnrc.corpus.summary import DatasetSummary
from lnrc.label_model.blend import Blend
from lnrc.utils.metrics import METRICS, Scores

FORMAT = 3
TRUE_DEV_SCORE = "true_dev_score"
"""The diagnostic that holds the search's metric against the dev labels before their flips."""


class Epoch(Record):
    """One epoch's statistics. Accuracies are against the noisy labels; None means not finite."""

    stage: int
    examples: int
    loss: float | None
    train_accuracy: float
    dev: Scores = Field(default_factory=dict)
    """Each metric on the dev pairs, or none if the predictions are not finite."""
    expected: Scores = Field(default_factory=dict)
    """The selection rule's estimates of the metrics against the true labels, if it makes any."""
    scalars: dict[str, float] = Field(default_factory=dict)
    """What the learner logged."""
    learning_rate: float | None = None
    """At the epoch's first step."""
    diagnostics: dict[str, float] = Field(default_factory=dict)
    """Statistics that need the true training labels. They reach no choice."""

    def selection_score(self, metric: str) -> float | None:
        """Return the value of a metric by which this epoch is compared with others."""
        return (self.expected or self.dev).get(metric)

    @property
    def diverged(self) -> bool:
        """Whether the training loss is not finite, or else the dev predictions."""
        return self.loss is None or not self.dev


def best_epoch(epochs: Sequence[Epoch], metric: str) -> int | None:
    """Find the index of the first epoch with the best dev score."""
    return METRICS[metric].best([epoch.selection_score(metric) for epoch in epochs])


def best_true_score(epochs: Sequence[Epoch], metric: str) -> float | None:
    """Return the best score of any epoch against the true dev labels, if those are known."""
    scores = [epoch.diagnostics.get(TRUE_DEV_SCORE) for epoch in epochs]
    return None if (best := METRICS[metric].best(scores)) is None else scores[best]


class PausedRun(Record):
    """A run that a pruner has stopped, for now or for good. It has no test score."""

    epochs: list[Epoch]
    seconds: float


class StageShares(Record):
    """The shares of a stage's pairs whose label was flipped, and whose noisy label is positive."""

    flipped: float
    positives: float


class NoiseScores(Record):
    """Histograms of the paper's noise metric, in equal bins from 0 to `highest` and beyond."""

    highest: float
    clean: list[int]
    flipped: list[int]


def pack_bits(bits: NDArray[np.bool_]) -> str:
    """Encode truth values as base64, eight to a byte."""
    return base64.b64encode(np.packbits(bits).tobytes()).decode()


def unpack_bits(text: str, count: int) -> NDArray[np.bool_]:
    """Read what `pack_bits` wrote."""
    return np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8), count=count).astype(bool)


class RunRecord(Record):
    """A run that reached its end. One that diverged at once has no best epoch and no scores."""

    recipe: dict[str, Any]
    epochs: list[Epoch]
    best_epoch: int | None
    test: Scores | None
    last_epoch_test: Scores | None
    new_sentences: Scores | None = None
    """On the test pairs that share no sentence with train or dev, if some others do."""
    seconds: float
    device: str
    engine: str = "eager"
    test_correct: str
    """Whether the best epoch gets each test pair right, as `pack_bits` writes it."""
    test_blocks: dict[str, list[float]] = Field(default_factory=dict)
    """Each metric's `jackknife`. It is stored only in a copy that lacks the run's predictions."""
    stages: list[StageShares]
    noise_scores: NoiseScores | None = None
    flips_found: float | None = None
    """The average precision with which its score for each training pair finds the wrong labels."""
    blend: Blend = Blend()
    estimated_rates: tuple[float, float] | None = None
    """The flip rates of negatives and of positives, if the method could estimate them."""

    @property
    def dev_score(self) -> float | None:
        """The best epoch's value of the metric that chose it."""
        metric = self.recipe.get("metric", "accuracy")
        return self.epochs[self.best_epoch - 1].selection_score(metric) if self.best_epoch else None

    @property
    def diverged(self) -> bool:
        """Whether some loss or prediction of the run is not finite."""
        untested = self.test is None and bool(self.test_correct)
        return untested or any(epoch.diverged for epoch in self.epochs)

    @property
    def examples_seen(self) -> int:
        """The pairs trained on, over all epochs. A warm-up is a run of its own."""
        return sum(epoch.examples for epoch in self.epochs)


class TableCell(Record):
    """Where a cell stands in a table or, if `varies` is set, on the axis of a figure."""

    dataset: str
    noise: Noise
    model: str
    method: str
    title: str
    cell: str | None = None
    """The key of the cell's record, or None if the cell is skipped."""
    skipped: str = "The paper does not run this method without noise."
    """Why it is skipped, if it is."""
    seeds: list[int] | None = None
    """Its seeds, if they are not the sweep's: those of a shard, or those of several sweeps."""
    sweep: str | None = None
    """Where several sweeps are merged, the one that searched it."""
    is_reused: bool = False
    """Whether it takes its values from the spec's `winners`."""
    paper_row: str | None = None
    told_noise_rate: bool = False
    trusted_pairs: int | None = None
    """How many training pairs the method knows the true labels of, if any."""
    train_pairs: int | None = None
    wrong_labels: float | None = None
    """Where a plug-in or a column of a file gives the labels: how many, and the wrong share."""
    origin: str | None = None
    """The row whose winner this one starts from."""
    varies: str | None = None
    params: Params = Field(default_factory=dict)

    @property
    def column(self) -> tuple[str, Noise]:
        """The data set and the noise. Cells that share both are compared."""
        return self.dataset, self.noise

    @property
    def shown_title(self) -> str:
        """The title, and the method's name too where that is another, as in `Tq (gce)`."""
        title, name = (re.sub(r"[\W_]", "", each.lower()) for each in (self.title, self.method))
        return self.title if name in title else f"{self.title} ({self.method})"

    @property
    def is_standard(self) -> bool:
        """Whether this is the cell that the others of its column are compared with."""
        return self.method == "standard" and not self.varies

    @property
    def name(self) -> str:
        """The cell's name in a message."""
        point = f", {self.varies} = {self.params[self.varies]}" if self.varies else ""
        return f"{self.dataset}, {self.noise.phrase}, {self.method}{point}"


class Shard(Record):
    """Which share of a sweep a folder trains, and the cells of the whole."""

    number: int
    count: int
    places: list[TableCell]


class Manifest(Record):
    """What the latest `lnrc sweep` asked of a folder."""

    format: int = FORMAT
    title: str
    model: Params
    protocol: Params
    """The keys of training of the rows that set none of their own."""
    trials: int
    seeds: list[int]
    datasets: dict[str, DatasetSummary]
    places: list[TableCell]
    curves: bool = False
    search: SearchConfig = SearchConfig()
    shared_space: list[str] = Field(default_factory=list)
    """The keys that are searched for every method."""
    environment: dict[str, str] = Field(default_factory=dict)
    """The libraries' versions and the hardware of the machine that gave the command."""
    shard: Shard | None = None
    merged_from: list[str] = Field(default_factory=list)
    """The names of the folders, if `lnrc merge` made this one."""
    sweeps: "dict[str, Manifest]" = Field(default_factory=dict)
    """If those ran different specs, the settings of each, without its cells."""
    warnings: list[str] = Field(default_factory=list)
    """Why data sets or rows that had one name in those sweeps are kept apart."""
    earlier_defaults: Params = Field(default_factory=dict)
    """The data sets' keys whose defaults have changed since the sweep ran, as they were then."""

    def sweep_of(self, place: TableCell) -> "Manifest":
        """Return the settings under which a cell was searched."""
        return self.sweeps[place.sweep] if place.sweep else self

    def seeds_of(self, place: TableCell) -> list[int]:
        """Return the seeds that a cell is done with."""
        return place.seeds or self.seeds

    @property
    def seed_counts(self) -> set[int]:
        """The numbers of seeds that its cells have."""
        return {len(self.seeds_of(place)) for place in self.places if place.cell}
