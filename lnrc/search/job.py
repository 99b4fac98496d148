"""A run that has yet to be trained, in a form that is small enough to send to a worker."""

from dataclasses import dataclass, replace
from itertools import accumulate

from lnrc.methods.standard import Standard
from lnrc.search.cost import Cost, cost_of
from lnrc.search.plan import Cell
from lnrc.store.folder import SweepFolder
from lnrc.training.run import Run, RunConfig


@dataclass(frozen=True)
class Job:
    """A run's configuration, with the keys by which a worker fetches its corpus and loss table."""

    key: str
    dataset: str
    corpus: str
    config: RunConfig
    seed: int
    warm_up: str | None
    """The key of the run whose loss table the method reads."""
    is_warm_up: bool
    label: str
    epoch_sizes: tuple[int, ...]
    cost: Cost
    until: int | None = None
    """The number of epochs after which to pause, if the run is not to be finished."""
    rank: int = 0
    """Jobs of a lower rank start first."""
    for_weights: bool = False
    """Whether the run has finished before, and is trained again because its weights are gone."""

    @property
    def examples(self) -> int:
        """The pairs that the whole run trains on."""
        return sum(self.epoch_sizes)

    def up_to(self, share: float) -> "Job":
        """Return the job that pauses after the epoch that reaches a share of the examples."""
        seen = accumulate(self.epoch_sizes)
        epochs = 1 + sum(examples < share * self.examples for examples in seen)
        return replace(self, until=epochs if epochs < len(self.epoch_sizes) else None)

    @property
    def name(self) -> str:
        """The run's name in a message."""
        return f"{self.dataset}, {self.config.noise.phrase}, {self.label}, seed {self.seed}"


def make_job(
    cell: Cell, config: RunConfig, seed: int, warm_up: Job | None, folder: SweepFolder
) -> Job:
    """Work out a run's key. Its warm-up, if it needs one, must be in the folder."""
    table = folder.loss_table(warm_up.key) if warm_up else None
    run, label = Run(cell.corpus, config, seed, table), cell.place.method
    if is_warm_up := run.is_warm_up:
        # Variants of Standard, such as with another optimiser, keep their labels.
        label = label if cell.space.first.method == Standard() else "standard"
        config, warm_up = config.warm_up, None
    return Job(
        key=run.key,
        dataset=cell.place.dataset,
        corpus=cell.corpus.digest,
        config=config,
        seed=seed,
        warm_up=warm_up.key if warm_up else None,
        is_warm_up=is_warm_up,
        label=label,
        epoch_sizes=tuple(size for stage in run.stages for size in stage.pass_sizes()),
        cost=cost_of(config, cell.corpus),
    )
