"""Sharing a sweep among machines that have no contact: each works out the same division."""

import logging
import re
from collections.abc import Hashable
from dataclasses import replace
from statistics import fmean

from scipy.cluster.hierarchy import DisjointSet

from lnrc.search import halving
from lnrc.search.axes import grid
from lnrc.search.job import cost_of
from lnrc.search.plan import Cell, Plan
from lnrc.store.records import Shard, TableCell
from lnrc.utils.errors import InputError

Task = tuple[str, int]
"""A cell's key and one of its seeds."""

_MOST_SHARDS = 10_000
_log = logging.getLogger(__name__)


def parse_shard(text: str) -> tuple[int, int]:
    """Read a shard's number and the number of shards from a text such as `2/8`."""
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MOST_SHARDS:
        raise InputError(
            f"Give --shard as 2/8 for the second of eight, not {text}. Shards count from 1, "
            f"and there can be {_MOST_SHARDS:,}."
        )
    return int(found[1]), int(found[2])


def take_shard(plan: Plan, number: int, count: int) -> Plan:
    """Return a shard's part of a plan. The largest piece left goes to the lightest shard."""
    costs = {task: cost for key, cell in plan.cells.items() for task, cost in _costs(key, cell)}
    pieces = [(sum(map(costs.__getitem__, piece)), piece) for piece in _pieces(plan.cells)]
    loads, own = [0] * count, set[Task]()
    for cost, piece in sorted(pieces, key=lambda each: -each[0]):
        lightest = loads.index(min(loads))
        loads[lightest] += cost
        own.update(piece if lightest == number - 1 else ())
    cells = {
        key: replace(cell, seeds=seeds)
        for key, cell in plan.cells.items()
        if (seeds := [seed for seed in cell.seeds if (key, seed) in own])
    }

    if len(pieces) < count:
        _log.warning("This sweep splits into %d shards at most. The others are empty.", len(pieces))

    def narrowed(place: TableCell) -> TableCell:
        if place.cell in cells:
            return place.model_copy(update={"seeds": cells[place.cell].seeds})
        elsewhere = {"cell": None, "skipped": "Another shard trains it. `lnrc merge` joins them."}
        return place.model_copy(update=elsewhere) if place.cell else place

    whole = plan.manifest.places
    shard = Shard(number=number, count=count, places=whole)
    changes = {"shard": shard, "places": [*map(narrowed, whole)]}
    return Plan(plan.manifest.model_copy(update=changes), cells)


def _pieces(cells: dict[str, Cell]) -> list[list[Task]]:
    """Group the tasks that must stay together: those of a search, and any that share a run."""
    spaces = [cell.space for cell in cells.values()]
    searched = {each.base.locate(key) for each in spaces for key in (*each.axes, *each.inherited)}
    tasks = [(key, seed) for key, cell in cells.items() for seed in cell.seeds]
    joined = DisjointSet(tasks)
    for key, cell in cells.items():
        # A winner is known only where it was searched, so its seeds all stay there.
        is_whole = _trials(cell) > 1 or cell.search.seeds != 1
        kinds = _kinds_of_run(cell, searched)
        for seed in {*cell.seeds, *cell.trial_seeds}:
            task = key, cell.seeds[0] if is_whole else seed
            ties: list[Hashable] = [(key, seed), *((kind, seed) for kind in kinds)]
            for tie in [*ties, (cell.origin, seed)] if cell.origin else ties:
                joined.add(tie)
                joined.merge(task, tie)
    pieces: dict[Hashable, list[Task]] = {}
    for task in tasks:
        pieces.setdefault(joined[task], []).append(task)
    return [*pieces.values()]


def _kinds_of_run(cell: Cell, searched: set[tuple[str, str]]) -> set[Hashable]:
    """Describe a cell's runs by all that no search can change. Runs that differ in it are two."""
    configs = cell.space.corners
    configs += [cell.warm_up] if any(each.method.needs_warm_up for each in configs) else []
    kinds = set[Hashable]()
    for config in configs:
        plain = config.warm_up
        fixed = [item for item in plain.values().items() if plain.locate(item[0]) not in searched]
        data = cell.corpus.digest, str(config.noise.recipe())
        kinds.add((*data, config.method.learns_as().name, config.model.name, *fixed))
    return kinds


def _trials(cell: Cell) -> int:
    points = grid(cell.space.axes)
    return min(cell.trials, len(points)) if points else cell.trials


def _costs(key: str, cell: Cell) -> list[tuple[Task, int]]:
    """Estimate each task's work in tokens. It is not timed, since all machines must agree on it."""
    corpus, trials = cell.corpus, _trials(cell)
    configs = cell.space.corners if trials > 1 else [cell.space.first]
    tokens = corpus.sentences.lengths(corpus.train.pairs).mean()
    run = tokens * fmean(cost_of(config, corpus).total for config in configs)
    share = halving.EXPECTED_SHARE if cell.search.pruner == "halving" else 1
    runs = len(cell.seeds) + (trials - 1) * len(cell.trial_seeds) * share
    runs += len(cell.seeds) - 1 if trials > 1 and cell.search.test_default else 0
    return [((key, seed), round(run * runs / len(cell.seeds))) for seed in cell.seeds]
