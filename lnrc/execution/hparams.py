"""The columns of TensorBoard's HParams tab: what differs between a sweep's runs, and its domain."""

from collections import defaultdict
from collections.abc import Iterator

from tensorboard.plugins.hparams import summary_v2 as hparams

from lnrc.config.settings import Params, Value
from lnrc.config.space import Range
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.training.run import RunConfig


class Columns:
    """The searched parameters come first, since TensorBoard opens with only the first few."""

    def __init__(self, cells: list[Cell]) -> None:
        self.metric = cells[0].search.metric
        found: defaultdict[str, set[Value]] = defaultdict(set)
        for cell in cells:
            for name, value in _possible_values(cell):
                found[name].add(value)
        searched = [_column(name, cell) for cell in cells for name in cell.space.axes]
        names = dict.fromkeys(["method", *searched, *found])
        # `rho` follows the noise rate, and a sweep of one run must still have a column.
        varied = [n for n in names if len(found[n]) > 1 and (n != "rho" or n in searched)]
        self._domains = {name: found[name] for name in varied or ["method"]}

    def schema(self) -> list[hparams.HParam]:
        """Describe each column."""
        return [hparams.HParam(name, _domain(each)) for name, each in self._domains.items()]

    def values(self, job: Job) -> Params:
        """Return all of a run's values. A later spec may show others of them as columns."""
        values = _values(job.config, job.dataset, job.label) | {"seed": job.seed}
        return {
            k: v if _are_numbers(self._domains.get(k, {v})) else str(v) for k, v in values.items()
        }


def _values(config: RunConfig, dataset: str, label: str) -> Params:
    where: Params = {"dataset": dataset, "noise": config.noise.tag, "model": config.model.label}
    return config.values() | {"method": label} | where


def _column(name: str, cell: Cell) -> str:
    """Spell a key of a space as `RunConfig.values` does."""
    part, key = cell.space.first.locate(name)
    return f"{part}.{key}" if f"{part}.{key}" in cell.space.first.values() else key


def _possible_values(cell: Cell) -> Iterator[tuple[str, Value]]:
    first = cell.space.first
    yield from _values(first, cell.place.dataset, cell.place.method).items()
    if first.method.needs_warm_up:
        yield "method", "standard"
    yield from (("seed", seed) for seed in {*cell.seeds, *cell.trial_seeds})
    for name, axis in cell.space.axes.items() if cell.trials > 1 else ():
        ends = (
            [axis.domain.low, axis.domain.high] if isinstance(axis.domain, Range) else axis.domain
        )
        yield from ((_column(name, cell), value) for value in ends)


def _are_numbers(values: set[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _domain(values: set[Value]) -> hparams.Domain:
    if _are_numbers(values):
        return hparams.RealInterval(min(map(float, values)), max(map(float, values)))
    return hparams.Discrete(sorted(map(str, values)))
