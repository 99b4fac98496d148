"""The columns of TensorBoard's HParams tab: what differs between a sweep's runs, and its domain."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from lnrc.config.settings import Params, Value
from lnrc.config.space import Range
from lnrc.methods.standard import Standard
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.training.run import RunConfig

_ABSENT = "none"


class HParamColumns:
    """TensorBoard hides a run that lacks a column, so each gets a stand-in for what it has not."""

    def __init__(self, cells: list[Cell]) -> None:
        self.metric = cells[0].search.metric
        found: defaultdict[str, set[Value]] = defaultdict(set)
        for cell in cells:
            for name, value in _possible_values(cell):
                found[name].add(value)
        searched = {_column(name, cell) for cell in cells for name in cell.space.axes}
        # `rho` follows the noise rate, and a sweep of one run must still have a column.
        varied = [n for n in found if len(found[n]) > 1 and (n != "rho" or n in searched)]
        self._domains = {name: found[name] for name in sorted(varied) or ["method"]}
        self._common = set.intersection(*(_common_names(cell) for cell in cells))

    def summary(self, metric_tag: str) -> Any:
        """Describe the columns. TensorBoard opens with five, those marked `differs` first."""
        columns = [
            hparams.HParam(name, _domain(own if name in self._common else {*own, _stand_in(own)}))
            for name, own in self._domains.items()
        ]
        summary = hparams.hparams_config_pb(columns, [hparams.Metric(metric_tag)])
        with _editing(summary) as data:
            for column in data.experiment.hparam_infos:
                column.differs = column.name in self._common
        return summary

    def of_run(self, job: Job, name: str) -> Any:
        """Record all of a run's values. A later spec may show others of them as columns."""
        values = _values(job.config, job.dataset, job.label) | {"seed": job.seed}
        typed = {
            k: v if _are_numbers(self._domains.get(k, {v})) else str(v) for k, v in values.items()
        }
        self.fill_in(summary := hparams.hparams_pb(typed, name))
        return summary

    def fill_in(self, summary: Any) -> bool:
        """Give a run's values a stand-in for each column that they lack. Says if there was any."""
        with _editing(summary) as data:
            values = data.session_start_info.hparams
            missing = self._domains.keys() - values.keys()
            for name in missing:
                value = _stand_in(self._domains[name])
                setattr(values[name], "string_value" if value == _ABSENT else "number_value", value)
        return bool(missing)


@contextmanager
def _editing(summary: Any) -> Iterator[Any]:
    stored = summary.value[0].metadata.plugin_data
    yield (data := HParamsPluginData.FromString(stored.content))
    stored.content = data.SerializeToString()


def _stand_in(values: set[Value]) -> Value:
    """Return `none`, or for numbers a negative one just below them."""
    if not _are_numbers(values):
        return _ABSENT
    low, high = min(0, *_floats(values)), max(_floats(values))
    return float(f"{low - (high - low) / 10:.2g}")


def _common_names(cell: Cell) -> set[str]:
    """Name what each run of a cell has. A warm-up has none of the method's parameters."""
    first = cell.space.first
    config = replace(first, method=Standard()) if first.method.needs_warm_up else first
    return {"seed", *_values(config, "", "")}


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
        yield from ((_column(name, cell), value) for value in ends if value is not None)


def _are_numbers(values: set[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _floats(values: set[Value]) -> list[float]:
    return [float(value) for value in values if value is not None]


def _domain(values: set[Value]) -> hparams.Domain:
    if _are_numbers(values):
        return hparams.RealInterval(min(_floats(values)), max(_floats(values)))
    return hparams.Discrete(sorted(map(str, values)))
