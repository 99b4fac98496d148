"""What a sweep would do, and how long it would take here. Nothing is written, and no Ray starts."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache, partial

import torch

from lnrc.config.resources import Resources
from lnrc.config.settings import Params
from lnrc.corpus.corpus import Corpus
from lnrc.execution.resources import Site, allocate
from lnrc.methods.lexical import LexicalOnly
from lnrc.methods.standard import Standard
from lnrc.models.re2 import RE2
from lnrc.profiling.timing import Probe, import_seconds, learner_seconds, probe
from lnrc.search.cell_search import CellSearch, PlannedRun
from lnrc.search.job import prior_key
from lnrc.search.plan import Cell, Plan
from lnrc.store.folder import SweepFolder
from lnrc.training.engine_choice import with_engine
from lnrc.training.hardware import choose_device, usable_cores, using_threads
from lnrc.training.run import RunConfig
from lnrc.utils.errors import InputError, LnrcError

# In units of the time that a process takes to import lnrc, which follows the machine's speed.
_START = {"local": 2.0, "ray": 6.0}
_TRIAL = 0.03
_REPORT, _REPORT_A_CELL = 1.0, 0.01
_RECORD_BYTES = 12_000
# The weights, their best copy and Adam's two moments.
_CHECKPOINT_COPIES = 4


@dataclass(frozen=True)
class CellForecast:
    """How many of a cell's runs are stored and how many are left, warm-ups included."""

    name: str
    cached: int
    to_train: int
    problem: str | None


@dataclass(frozen=True)
class Forecast:
    """What a dry run finds. Trials may turn out to be the same run, so `to_train` is a bound."""

    cells: list[CellForecast]
    cached: int
    to_train: int
    hours: float
    disk_bytes: int
    device: str
    at_once: int
    timed_on: str = "this machine"
    """Where the steps were timed, on `device`: here, or on a worker of the cluster."""
    hours_saved_by_bfloat16: float = 0.0
    """What `precision=bfloat16` would save, on a CPU that has it."""


def forecast(plan: Plan, folder: SweepFolder, resources: Resources, site: Site | None) -> Forecast:
    """List the runs, and time a few steps on each data set that has some left."""
    hardware, on_worker = site or Site({"CPU": usable_cores(), "GPU": torch.cuda.device_count()})
    if not hardware["CPU"]:
        raise InputError("The cluster has no worker, and does not say what it could get. Add one.")
    if resources.executor == "local":
        resources = resources.model_copy(update={"max_concurrent": 1})
    share = allocate(resources, hardware, can_grow=False)
    device, timed_on = "cuda" if share.trials_per_gpu else "cpu", "this machine"
    cells, cached = {}, set[Hashable]()
    probes: dict[Hashable, Probe] = {}
    seconds: dict[Hashable, float] = {}
    saved: dict[Hashable, float] = {}
    learners: dict[Hashable, float] = {}
    priors: dict[str, float] = {}
    corpora = {cell.corpus.digest: cell.corpus for cell in plan.cells.values()}
    lexical = RunConfig(LexicalOnly(), RE2())
    label_model_seconds = cache(lambda key: learner_seconds(corpora[key], lexical))
    disk, longest_search, unit = 0, 0.0, cache(import_seconds)
    winners: dict[str | None, Params] = {}
    for key, cell in plan.cells.items():
        cell = cell.starting_from(winners[cell.origin]) if cell.origin in winners else cell
        runs, problem = _planned_runs(search := CellSearch(key, cell, folder, {}))
        if cell.origin:
            runs = [run._replace(identity=(key, run.identity), cached=False) for run in runs]
        elif search.record.choice and all(run.cached for run in runs):
            winners[key] = search.record.choice.params
        left = [run for run in runs if not run.cached]
        cached.update(run.identity for run in runs if run.cached)
        cells[key] = len(runs) - len(left), len(left), problem
        if not left:
            continue
        first = cell.space.first
        kind = cell.corpus.digest, first.model, first.training
        if kind not in probes:
            timed = partial(_probe, cell.corpus, first, resources, bool(share.trials_per_gpu))
            remote = on_worker(share.demand, timed)
            probes[kind], device = remote or timed()
            timed_on = "a worker" if remote else "this machine"
        rates = probes[kind]
        if (learner := (kind, type(first.method))) not in learners:
            with using_threads(share.cpus):
                learners[learner] = learner_seconds(cell.corpus, first)
        fixed = _TRIAL * unit() + learners[learner]
        times = {run.identity: fixed + _seconds(run, rates) for run in left}
        if rounded := rates.in_bfloat16:
            saved |= {run.identity: _seconds(run, rates) - _seconds(run, rounded) for run in left}
        for seed in {*cell.seeds, *cell.trial_seeds}:
            if (prior := prior_key(cell.corpus, first, seed)) and not folder.has_prior(prior):
                priors[prior] = label_model_seconds(cell.corpus.digest)
        new = [run for run in left if run.identity not in seconds]
        disk += _disk(cell, new, rates, len(plan.manifest.seeds))
        seconds |= times
        longest_search = max(
            longest_search, sum(times[n.identity] for n in left if n.is_sequential)
        )
    # What sharing a card gains is unknown, so none is assumed.
    lanes = min(share.slots, int(hardware["GPU"])) if device == "cuda" else share.slots
    work = [*seconds.values(), *priors.values()]
    duration = max(_makespan(work, lanes), longest_search)
    saving = duration * sum(saved.values()) / sum(work) if saved else 0.0
    if seconds:
        duration += unit() * (_START[resources.executor] + _REPORT + _REPORT_A_CELL * len(cells))
    largest = max((each.weight_bytes for each in probes.values()), default=0)
    return Forecast(
        cells=[CellForecast(p.name, *cells[p.cell]) for p in plan.manifest.places if p.cell],
        cached=len(cached),
        to_train=len(seconds),
        hours=duration / 3600,
        disk_bytes=disk + share.slots * _CHECKPOINT_COPIES * largest,
        device=device,
        at_once=share.slots,
        timed_on=timed_on,
        hours_saved_by_bfloat16=max(saving, 0.0) / 3600,
    )


def _probe(corpus: Corpus, config: RunConfig, resources: Resources, gpu: bool) -> tuple[Probe, str]:
    device = choose_device("auto" if gpu else "cpu")
    timed, plain = (
        partial(probe, corpus, config, resources.threads),
        replace(config, method=Standard()),
    )
    return with_engine(timed, resources.engine, plain, device), device.type


def _planned_runs(search: CellSearch) -> tuple[list[PlannedRun], str | None]:
    try:
        search.advance()
        return list({run.identity: run for run in search.planned_runs()}.values()), None
    except LnrcError as error:
        return [], str(error)


def _seconds(run: PlannedRun, rates: Probe) -> float:
    cost = run.cost
    return cost.trained * rates.train_seconds + cost.scored * rates.score_seconds


def _disk(cell: Cell, runs: list[PlannedRun], rates: Probe, seeds: int) -> int:
    corpus = cell.corpus
    predictions = 5 * (len(corpus.dev) + len(corpus.test))
    table = 4 * cell.space.first.training.epochs * len(corpus.train)
    tables = sum(run.is_warm_up for run in runs) * table
    winners = min(seeds, len(runs)) * rates.weight_bytes
    return len(runs) * (_RECORD_BYTES + predictions) + tables + winners


def _makespan(seconds: list[float], lanes: int) -> float:
    """Return when the last run ends, if each, the longest first, takes the first free slot."""
    ends = [0.0] * lanes
    for each in sorted(seconds, reverse=True):
        heapq.heapreplace(ends, ends[0] + each)
    return max(ends)
