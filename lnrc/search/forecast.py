"""What a sweep would do, and how long it would take here. Nothing is written, and Ray stays off."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass

import torch
from joblib import cpu_count

from lnrc.errors import LnrcError
from lnrc.search.cell_run import CellRun, Need
from lnrc.search.plan import Cell, Plan
from lnrc.search.resources import share_out
from lnrc.spec import Resources
from lnrc.store.folder import SweepFolder
from lnrc.training.probe import Probe, probe

_START_SECONDS = 15
_TRIAL_SECONDS = 0.15
_RECORD_BYTES = 12_000
# The weights, their best copy and Adam's two moments.
_CHECKPOINT_COPIES = 4


@dataclass(frozen=True)
class CellForecast:
    """A cell's trainings, its warm-ups and any that it shares included."""

    name: str
    cached: int
    to_train: int
    problem: str | None


@dataclass(frozen=True)
class Forecast:
    """Each training counts once. Trials may coincide, so `to_train` is an upper bound."""

    cells: list[CellForecast]
    cached: int
    to_train: int
    hours: float
    disk_bytes: int
    device: str
    at_once: int


def forecast(plan: Plan, folder: SweepFolder, resources: Resources) -> Forecast:
    """List the trainings, and time a few steps on each data set that has some left."""
    hardware = {"CPU": cpu_count(), "GPU": torch.cuda.device_count()}
    share = share_out(resources, hardware, can_grow=False)
    device = torch.device("cuda" if share.trials_per_gpu else "cpu")
    cells, cached = {}, set[Hashable]()
    probes: dict[Hashable, Probe] = {}
    seconds: dict[Hashable, float] = {}
    disk, longest_search = 0, 0.0
    for key, cell in plan.cells.items():
        needs, problem = _needs(CellRun(key, plan, folder))
        left = [need for need in needs if not need.cached]
        cached.update(need.identity for need in needs if need.cached)
        cells[key] = len(needs) - len(left), len(left), problem
        if not left:
            continue
        kind = cell.corpus.digest, cell.conditions.model, cell.conditions.protocol
        if kind not in probes:
            probes[kind] = probe(cell.corpus, cell.conditions, device, share.cpus)
        rates = probes[kind]
        times = {need.identity: _seconds(need, rates) for need in left}
        new = [need for need in left if need.identity not in seconds]
        disk += _disk(cell, new, rates, plan.manifest.seeds)
        seconds |= times
        longest_search = max(longest_search, sum(times[n.identity] for n in left if n.in_turn))
    # What sharing a card gains is unknown, so none is assumed.
    lanes = min(share.slots, hardware["GPU"]) if share.trials_per_gpu else share.slots
    duration = max(_makespan(list(seconds.values()), lanes), longest_search)
    largest = max((each.weight_bytes for each in probes.values()), default=0)
    return Forecast(
        cells=[CellForecast(p.name, *cells[p.cell]) for p in plan.manifest.places if p.cell],
        cached=len(cached),
        to_train=len(seconds),
        hours=(_START_SECONDS + duration) / 3600 if seconds else 0,
        disk_bytes=disk + share.slots * _CHECKPOINT_COPIES * largest,
        device=device.type,
        at_once=share.slots,
    )


def _needs(run: CellRun) -> tuple[list[Need], str | None]:
    try:
        run.advance()
        return list({need.identity: need for need in run.needs()}.values()), None
    except LnrcError as error:
        return [], str(error)


def _seconds(need: Need, rates: Probe) -> float:
    work = need.work
    return _TRIAL_SECONDS + work.trained * rates.train_seconds + work.scored * rates.score_seconds


def _disk(cell: Cell, needs: list[Need], rates: Probe, seeds: int) -> int:
    corpus = cell.corpus
    predictions = 5 * (len(corpus.dev) + len(corpus.test))
    table = 4 * cell.conditions.protocol.epochs * len(corpus.train)
    tables = sum(need.is_warm_up for need in needs) * table
    winners = min(seeds, len(needs)) * rates.weight_bytes
    return len(needs) * (_RECORD_BYTES + predictions) + tables + winners


def _makespan(seconds: list[float], lanes: int) -> float:
    """Give each training, the longest first, to the lane that is free first."""
    ends = [0.0] * lanes
    for each in sorted(seconds, reverse=True):
        heapq.heapreplace(ends, ends[0] + each)
    return max(ends)
