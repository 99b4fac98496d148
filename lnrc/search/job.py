"""A run that has yet to be trained, in a form that is small enough to send to a worker."""

from dataclasses import dataclass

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
    examples: int
    cost: Cost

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
        label = label if config == cell.space.first == config.warm_up else "standard"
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
        examples=sum(stage["examples"] for stage in run.recipe["stages"]),
        cost=cost_of(config, cell.corpus),
    )
