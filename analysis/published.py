"""The test accuracies of Tables 1 and 2 in Li et al., as percentages."""

import csv
from functools import cache
from importlib.resources import files

from lnrc.data.summary import DatasetSummary
from lnrc.store.records import TableCell


@cache
def _rows() -> list[dict[str, str]]:
    text = files("lnrc.analysis").joinpath("published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def published_accuracy(place: TableCell, dataset: DatasetSummary) -> float | None:
    """Find the paper's figure for a cell, by its data set's name. Synthetic data has none."""
    wanted = place.dataset, place.noise.rate, place.paper_row
    for row in () if dataset.synthetic or place.noise.kind != "uniform" else _rows():
        if (row["dataset"], float(row["noise_rate"]), row["method"]) == wanted:
            return float(row["accuracy"])
    return None


def published_table(name: str) -> int | None:
    """Find which of the paper's tables has a data set of this name."""
    return next((int(row["table"]) for row in _rows() if row["dataset"] == name), None)


def published_train_pairs(name: str) -> int:
    """Return the size of the paper's training set."""
    return {"QQP": 384_279, "LCQMC": 238_055}.get(name) or int(name.removeprefix("QQP_"))
