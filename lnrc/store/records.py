"""The JSON records of a sweep folder. `docs/sweep-folder.md` describes the format.

Users keep these files, so a field may be added with a default, but any other change needs a new
`FORMAT` and a migration.
"""

import base64
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from lnrc.noise_spec import Noise
from lnrc.settings import Params
from lnrc.spec import Protocol

FORMAT = 1


class Record(BaseModel):
    """A frozen record that ignores the fields of later releases."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Epoch(Record):
    """One pass over a stage. Accuracies are against the noisy labels; None means not finite."""

    stage: int
    examples: int
    loss: float | None
    train_accuracy: float
    dev_accuracy: float | None


class Scores(Record):
    """How a network does on the test pairs."""

    accuracy: float
    f1: float
    predicted_positives: float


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
    """Write eight truth values to a byte, as base64."""
    return base64.b64encode(np.packbits(bits).tobytes()).decode()


def unpack_bits(text: str, count: int) -> NDArray[np.bool_]:
    """Read what `pack_bits` wrote."""
    return np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8), count=count).astype(bool)


class Blend(Record):
    """The weights that make the tested log-odds from the network's and the lexical model's."""

    network: float = 1.0
    lexical: float = 0.0
    bias: float = 0.0

    def log_odds(self, network: NDArray[Any], lexical: NDArray[Any]) -> NDArray[np.float32]:
        """Blend. A part that a method lacks is given as zeros."""
        return np.asarray(self.network * network + self.lexical * lexical + self.bias, np.float32)


class TrainingRecord(Record):
    """A training that ran to its end. One that diverged at once has no best epoch and no scores."""

    recipe: dict[str, Any]
    epochs: list[Epoch]
    best_epoch: int | None
    test: Scores | None
    last_epoch_test: Scores | None
    seconds: float
    device: str
    test_correct: str
    """Whether the best epoch gets each test pair right, as `pack_bits` writes it."""
    stages: list[StageShares]
    noise_scores: NoiseScores | None = None
    blend: Blend = Blend()
    estimated_rates: tuple[float, float] | None = None
    """The flip rates of negatives and of positives, if the method could estimate them."""

    @property
    def dev_accuracy(self) -> float | None:
        """The best epoch's accuracy on the noisy dev labels."""
        return self.epochs[self.best_epoch - 1].dev_accuracy if self.best_epoch else None

    @property
    def examples_seen(self) -> int:
        """The pairs trained on, over all epochs. A warm-up is a training of its own."""
        return sum(epoch.examples for epoch in self.epochs)


def first_best(scores: Sequence[float | None]) -> int | None:
    """Find the position of the first highest score. A missing score never wins."""
    valid = {position: score for position, score in enumerate(scores) if score is not None}
    return max(valid, key=valid.__getitem__, default=None)


class Trial(Record):
    """One suggestion of a search, and the training that scored it."""

    params: Params
    training: str
    dev_accuracy: float | None


class Choice(Record):
    """The best of the first `trials` suggestions, and its training for seed 0, 1 and so on.

    It may hold more seeds than the present spec asks for.
    """

    trials: int
    params: Params
    trainings: list[str]


class CellRecord(Record):
    """How far a cell has come. It may hold more trials than the present spec asks for."""

    recipe: dict[str, Any]
    trials: list[Trial] = []
    choice: Choice | None = None
    error: str | None = None

    @property
    def winners(self) -> set[str]:
        """The trainings whose weights are kept: those chosen, and the best trial so far."""
        best = first_best([trial.dev_accuracy for trial in self.trials])
        leading = set() if best is None else {self.trials[best].training}
        return leading.union(self.choice.trainings if self.choice else ())


class DatasetRecord(Record):
    """What a report says about a data set."""

    digest: str
    synthetic: bool
    language: str
    table: Literal[1, 2] | None
    train_pairs: int
    dev_pairs: int
    test_pairs: int
    majority_accuracy: float
    vector_coverage: float | None
    rejected_rows: int = 0
    long_pairs_left_out: int = 0
    pairs_also_in_train: int = 0

    def describe(self) -> str:
        """Sum the data set up in one line."""
        leaked, long = self.pairs_also_in_train, self.long_pairs_left_out
        vectors = (
            "seeded word vectors"
            if self.vector_coverage is None
            else f"vectors for {self.vector_coverage:.1%} of tokens"
        )
        return (
            f"{self.train_pairs:,} train, {self.dev_pairs:,} dev and {self.test_pairs:,} test "
            f"pairs{' (synthetic)' if self.synthetic else ''}, language {self.language}, "
            f"{vectors}, majority class {self.majority_accuracy:.2%}"
            + f"; rows rejected: {self.rejected_rows:,}" * bool(self.rejected_rows)
            + f"; training pairs left out by max_words: {long:,}" * bool(long)
            + f"; dev and test pairs also in train: {leaked:,}" * bool(leaked)
        )


class Place(Record):
    """Where a cell stands in a table or, if `varies` is set, on the axis of a figure."""

    dataset: str
    noise: Noise
    model: str
    method: str
    title: str
    cell: str | None = None
    """The key of the cell's record, or None if the cell is skipped."""
    paper_row: str | None = None
    told_noise_rate: bool = False
    varies: str | None = None
    params: Params = {}

    @property
    def column(self) -> tuple[str, Noise]:
        """What the cells that can be compared have in common."""
        return self.dataset, self.noise

    @property
    def is_standard(self) -> bool:
        """Whether this is the cell that the others of its column are compared with."""
        return self.method == "standard"

    @property
    def name(self) -> str:
        """Say which cell this is."""
        point = f", {self.varies} = {self.params[self.varies]}" if self.varies else ""
        return f"{self.dataset}, {self.noise.phrase}, {self.method}{point}"


class Manifest(Record):
    """What the latest `lnrc sweep` asked of a folder."""

    format: int = FORMAT
    title: str
    model: Params
    protocol: Protocol
    trials: int
    seeds: int
    datasets: dict[str, DatasetRecord]
    places: list[Place]
    curves: bool = False
