"""What a sweep would do, and how long it would take here. Nothing is written, and no Ray starts."""

import heapq
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import torch

from lnrc.config.noise import Noise
from lnrc.config.resources import Resources
from lnrc.config.settings import Params
from lnrc.corpus.corpus import Corpus
from lnrc.execution.resources import Site, allocate
from lnrc.execution.timing import Probe, import_seconds, learner_seconds, probe
from lnrc.methods.lexical import LexicalOnly
from lnrc.methods.standard import Standard
from lnrc.search.cell_search import CellSearch
from lnrc.search.plan import Cell, Plan
from lnrc.search.planned_runs import PlannedRun, planned_runs
from lnrc.store.folder import SweepFolder
from lnrc.training.engine_choice import with_engine
from lnrc.training.hardware import choose_device, usable_cores, using_threads
from lnrc.training.run import RunConfig
from lnrc.training.selection import SELECTIONS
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


class _Work(NamedTuple):
    """A run or a label model that is left. `saving` is the seconds that bfloat16 would save."""

    seconds: float
    saving: float = 0
    disk_bytes: int = 0


def forecast(plan: Plan, folder: SweepFolder, resources: Resources, site: Site | None) -> Forecast:
    """List the runs, and time a few steps on each data set that has some left."""
    hardware, on_worker = site or Site({"CPU": usable_cores(), "GPU": torch.cuda.device_count()})
    if not hardware["CPU"]:
        raise InputError("The cluster has no worker, and does not say what it could get. Add one.")
    if resources.executor == "local":
        resources = resources.model_copy(update={"max_concurrent": 1})
    share = allocate(resources, hardware, can_grow=False)
    corpora = {cell.corpus.digest: cell.corpus for cell in plan.cells.values()}
    device, timed_on = "cuda" if share.trials_per_gpu else "cpu", "this machine"

    @cache
    def rates_of(corpus: str, config: RunConfig) -> tuple[Probe, str]:
        timed = partial(_probe, corpora[corpus], config, resources, bool(share.trials_per_gpu))
        remote = on_worker(share.demand, timed)
        return (remote, "a worker") if remote else (timed(), "this machine")

    @cache
    def set_up_seconds(corpus: str, config: RunConfig) -> float:
        with using_threads(share.cpus):
            return learner_seconds(corpora[corpus], config)

    cells, cached, unit = {}, set[Hashable](), cache(import_seconds)
    runs, label_models = dict[Hashable, _Work](), dict[Hashable, _Work]()
    longest_search, weights_bytes, largest = 0.0, 0, 0
    for key, cell, planned, problem in _planned_cells(plan, folder):
        left = [run for run in planned if not run.cached]
        cached.update(run.identity for run in planned if run.cached)
        cells[key] = len(planned) - len(left), len(left), problem
        if not left:
            continue
        corpus, first, noise = cell.corpus.digest, cell.space.first, cell.place.noise
        plain = replace(first, method=Standard(), noise=Noise())
        rates, timed_on = rates_of(corpus, plain)
        device, largest = rates.device, max(largest, rates.weight_bytes)
        fixed = _TRIAL * unit() + set_up_seconds(corpus, replace(plain, method=first.method))
        new = sum(run.identity not in runs for run in left)
        weights_bytes += min(len(cell.seeds), new) * rates.weight_bytes
        runs |= {run.identity: _work(run, cell, rates, fixed) for run in left}
        in_series = sum(runs[run.identity].seconds for run in left if run.is_sequential)
        longest_search = max(longest_search, in_series)
        if SELECTIONS[first.selection].needs_estimate:
            fitting = _Work(set_up_seconds(corpus, replace(plain, method=LexicalOnly())))
            seeds = {*cell.seeds, *cell.trial_seeds} if noise.rate else {0}
            label_models |= {(corpus, noise, seed): fitting for seed in seeds}
    seconds, savings, sizes = zip(_Work(0), *runs.values(), *label_models.values(), strict=True)
    # What sharing a card gains is unknown, so none is assumed.
    lanes = min(share.slots, int(hardware["GPU"])) if device == "cuda" else share.slots
    duration = max(_makespan(seconds, lanes), longest_search)
    saving = duration * max(0, sum(savings)) / sum(seconds) if runs else 0.0
    if runs:
        duration += unit() * (_START[resources.executor] + _REPORT + _REPORT_A_CELL * len(cells))
    return Forecast(
        cells=[CellForecast(p.name, *cells[p.cell]) for p in plan.manifest.places if p.cell],
        cached=len(cached),
        to_train=len(runs),
        hours=duration / 3600,
        disk_bytes=sum(sizes) + weights_bytes + share.slots * _CHECKPOINT_COPIES * largest,
        device=device,
        at_once=share.slots,
        timed_on=timed_on,
        hours_saved_by_bfloat16=saving / 3600,
    )


def _planned_cells(
    plan: Plan, folder: SweepFolder
) -> Iterator[tuple[str, Cell, list[PlannedRun], str | None]]:
    """Yield each cell with its key and its distinct runs, or with why it cannot finish."""
    winners: dict[str | None, Params] = {}
    for key, cell in plan.cells.items():
        cell = cell.starting_from(winners[cell.origin]) if cell.origin in winners else cell
        search = CellSearch(key, cell, folder, {})
        try:
            search.advance()
            runs = [*{run.identity: run for run in planned_runs(search)}.values()]
        except LnrcError as error:
            yield key, cell, [], str(error)
            continue
        if cell.origin:
            runs = [run._replace(identity=(key, run.identity), cached=False) for run in runs]
        elif search.record.choice and all(run.cached for run in runs):
            winners[key] = search.record.choice.params
        yield key, cell, runs, None


def _probe(corpus: Corpus, config: RunConfig, resources: Resources, gpu: bool) -> Probe:
    timed = partial(probe, corpus, config, resources.threads)
    return with_engine(timed, resources.engine, config, choose_device("auto" if gpu else "cpu"))


def _work(run: PlannedRun, cell: Cell, rates: Probe, fixed_seconds: float) -> _Work:
    seconds, rounded = (
        run.cost.trained * each.train_seconds + run.cost.scored * each.score_seconds
        for each in (rates, rates.in_bfloat16 or rates)
    )
    corpus = cell.corpus
    predictions = 5 * (len(corpus.dev) + len(corpus.test))
    margins = 4 * cell.space.first.training.epochs * len(corpus.train) if run.is_warm_up else 0
    return _Work(fixed_seconds + seconds, seconds - rounded, _RECORD_BYTES + predictions + margins)


def _makespan(seconds: Iterable[float], lanes: int) -> float:
    """Return when the last run ends, if each, the longest first, takes the first free slot."""
    ends = [0.0] * lanes
    for each in sorted(seconds, reverse=True):
        heapq.heapreplace(ends, ends[0] + each)
    return max(ends)
