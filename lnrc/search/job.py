"""A training that has yet to run, in a form that is small enough to send to a worker."""

from dataclasses import dataclass

from lnrc.methods.base import Method
from lnrc.methods.standard import Standard
from lnrc.search.plan import Cell
from lnrc.search.work import Work, work_of
from lnrc.store.folder import SweepFolder
from lnrc.training.training import Conditions, Training


@dataclass(frozen=True)
class Job:
    """The corpus and the loss table are named, not held: both come from the object store."""

    key: str
    dataset: str
    corpus: str
    conditions: Conditions
    method: Method
    seed: int
    warm_up: str | None
    """The key of the training whose loss table the method reads."""
    is_warm_up: bool
    label: str
    examples: int
    work: Work

    @property
    def name(self) -> str:
        """Say which training this is."""
        return f"{self.dataset}, {self.conditions.noise.phrase}, {self.label}, seed {self.seed}"


def make_job(
    cell: Cell, method: Method, seed: int, warm_up: Job | None, folder: SweepFolder
) -> Job:
    """Name a training. Its warm-up, if it needs one, must be in the folder."""
    table = folder.loss_table(warm_up.key) if warm_up else None
    training, label = Training(cell.corpus, cell.conditions, method, seed, table), cell.place.method
    if is_warm_up := training.is_warm_up:
        # Variants of Standard, such as with another optimiser, keep their labels.
        label = label if method == Standard() else Standard.name
        method, warm_up = Standard(), None
    return Job(
        key=training.key,
        dataset=cell.place.dataset,
        corpus=cell.corpus.digest,
        conditions=cell.conditions,
        method=method,
        seed=seed,
        warm_up=warm_up.key if warm_up else None,
        is_warm_up=is_warm_up,
        label=label,
        examples=sum(stage["examples"] for stage in training.recipe["stages"]),
        work=work_of(method, cell.corpus, cell.conditions.protocol),
    )
