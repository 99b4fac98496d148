"""TensorBoard's HParams tab: a row for each trial, and a column for all that differs among them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.plugins.hparams.api_pb2 import DATA_TYPE_STRING
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from lnrc.config.settings import Params, Value
from lnrc.config.space import Range
from lnrc.loggers.named_runs import NamedRun
from lnrc.search.plan import Cell
from lnrc.utils.formatting import format_value

_ABSENT, _SHOWN_AT_FIRST = "n/a", 5


class HParamColumns:
    """TensorBoard cannot draw a trial that lacks a number. So such a column holds texts."""

    def __init__(self, cells: list[Cell]) -> None:
        self.score_tag = f"trial/dev_{cells[0].search.metric}"
        cells = [cell for cell in cells if not cell.place.varies]
        found: defaultdict[str, set[Value]] = defaultdict(set)
        for cell in cells:
            for name, value in _possible_values(cell):
                found[name].add(value)
        # The tab opens with five columns: first what all cells search, and then the last row's.
        searched = Counter(_column(n, cell) for cell in reversed(cells) for n in cell.space.axes)
        self._searched = sorted(searched, key=lambda name: searched[name] < len(cells))
        # `rho` follows the noise rate.
        varied = sorted(name for name in found if len(found[name]) > 1 and name != "rho")
        self._names = [*dict.fromkeys([*self._searched, "method", "state", *varied])]
        configs = (config for cell in cells for config in (cell.space.first, cell.space.base))
        of_all = set(found).intersection(*(config.values() for config in configs))
        self._ranges = {
            name: hparams.RealInterval(min(numbers), max(numbers))
            for name in self._names
            if (numbers := [float(v or 0) for v in found[name] if type(v) in (int, float)])
            if len(numbers) == len(found[name]) and name in of_all
        }

    def summary(self) -> Any:
        """Describe the columns. TensorBoard shows first those that are marked `differs`."""
        columns = [hparams.HParam(name, self._ranges.get(name)) for name in self._names]
        summary = hparams.hparams_config_pb(columns, [hparams.Metric(self.score_tag)])
        stored = summary.value[0].metadata.plugin_data
        data = HParamsPluginData.FromString(stored.content)
        for column in data.experiment.hparam_infos:
            column.differs = column.name in self._names[:_SHOWN_AT_FIRST]
            if column.name not in self._ranges:
                column.type = DATA_TYPE_STRING
        stored.content = data.SerializeToString()
        return summary

    def values_of(self, run: NamedRun) -> Params:
        """Return a trial's row."""
        own = run.settings | run.outcome
        texts = {name: format_value(own[name]) if name in own else _ABSENT for name in self._names}
        return {**texts, **{name: own[name] for name in self._ranges}}


def _column(name: str, cell: Cell) -> str:
    """Spell a key of a space as `RunConfig.values` does."""
    part, key = cell.space.first.locate(name)
    return f"{part}.{key}" if f"{part}.{key}" in cell.space.first.values() else key


def _possible_values(cell: Cell) -> Iterator[tuple[str, Value]]:
    first, place = cell.space.first, cell.place
    yield from first.values().items()
    yield from (
        ("dataset", place.dataset),
        ("noise", place.noise.tag),
        ("model", first.model.label),
    )
    for name, axis in cell.space.axes.items():
        ends = (
            [axis.domain.low, axis.domain.high] if isinstance(axis.domain, Range) else axis.domain
        )
        yield from ((_column(name, cell), value) for value in ends)
