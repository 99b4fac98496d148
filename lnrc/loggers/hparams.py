"""TensorBoard's HParams tab: a row for each trial, and a column for all that differs among them."""

from collections import Counter
from typing import Any

from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.plugins.hparams.api_pb2 import DATA_TYPE_STRING
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from lnrc.config.settings import Params
from lnrc.loggers.cell_table import score_kind
from lnrc.search.plan import Cell
from lnrc.utils.formatting import format_value

WINNER_TAG = "trial/winner"
"""1 for a cell's winner, or else 0. It is a metric, as an open TensorBoard rereads only those."""

_ABSENT, _SHOWN_AT_FIRST = "n/a", 5


class HParamColumns:
    """TensorBoard cannot draw a trial that lacks a number. So such a column holds texts."""

    def __init__(self, cells: list[Cell]) -> None:
        self.score_tag = f"trial/{score_kind(cells[0].search.selection)}_{cells[0].search.metric}"
        cells = [cell for cell in cells if not cell.place.varies] or cells
        # The tab can filter a column of texts only if it is told their values.
        choices = {
            "method": {cell.place.method for cell in cells},
            "noise": {cell.place.noise.tag for cell in cells},
            "dataset": {cell.place.dataset for cell in cells},
            "model": {cell.space.first.model.label for cell in cells},
            "state": {"complete", "pruned", "diverged", "failed"},
        }
        self._domains: dict[str, Any] = {k: hparams.Discrete(v) for k, v in choices.items()}
        corners = [[config.values() for config in cell.space.corners] for cell in cells]
        # The tab opens with the first five: the cell, what most cells search, and the last row's.
        searched = Counter(name for rows in reversed(corners) for name in _varied(rows))
        first = ["method", "noise", *(["dataset"] if len(choices["dataset"]) > 1 else [])]
        first += [name for name, _ in searched.most_common()]
        rows = [row for rows in corners for row in rows]
        varied = [name for name in _varied(rows) if name != "rho"]  # It follows the noise.
        self._names = [*dict.fromkeys([*first, *choices, *varied])]
        rows += [cell.space.base.values() for cell in cells]
        self._numbers = [n for n in self._names if {type(r.get(n)) for r in rows} <= {int, float}]
        for name in self._numbers:
            numbers = [float(row[name] or 0) for row in rows]
            self._domains[name] = hparams.RealInterval(min(numbers), max(numbers))

    def summary(self) -> Any:
        """Describe the columns. TensorBoard shows first those that are marked `differs`."""
        columns = [hparams.HParam(name, self._domains.get(name)) for name in self._names]
        metrics = [hparams.Metric(self.score_tag), hparams.Metric(WINNER_TAG)]
        summary = hparams.hparams_config_pb(columns, metrics, time_created_secs=0)
        stored = summary.value[0].metadata.plugin_data
        data = HParamsPluginData.FromString(stored.content)
        for column in data.experiment.hparam_infos:
            column.differs = column.name in self._names[:_SHOWN_AT_FIRST]
            if column.name not in self._numbers:
                column.type = DATA_TYPE_STRING
        stored.content = data.SerializeToString()
        return summary

    def row(self, values: Params) -> Params:
        """Return a trial's value in each column."""
        texts = {name: format_value(values.get(name, _ABSENT)) for name in self._names}
        return {**texts, **{name: values[name] for name in self._numbers}}


def _varied(rows: list[Params]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if len({row[name] for row in rows if name in row}) > 1]
