"""The runs that a cell's search will need, from which progress and a dry run are estimated."""

from collections.abc import Hashable
from itertools import product
from statistics import fmean
from typing import NamedTuple

from lnrc.search import halving
from lnrc.search.cell_search import CellSearch
from lnrc.search.job import Cost, cost_of
from lnrc.training.run import RunConfig


class PlannedRun(NamedTuple):
    """A run that a cell needs. Equal runs have an equal identity."""

    identity: Hashable
    cost: Cost
    cached: bool = False
    is_warm_up: bool = False
    is_sequential: bool = False
    """Whether it must wait for the score of the trial before it."""


def planned_runs(search: CellSearch) -> list[PlannedRun]:
    """List a cell's runs. One that depends on a score is taken to cost as the others do."""
    cell, winner, configs = search.cell, search.winner, search.configs

    def planned(config: RunConfig, seed: int, share: float = 1, ended: bool = False) -> PlannedRun:
        ended |= seed in search.kept_seeds
        if job := search.runs.job(config, seed):
            cached = ended or search.folder.has_run(job.key)
            return PlannedRun(job.key, job.cost * share, cached, job.is_warm_up)
        cost = cost_of(config, cell.corpus) * share
        return PlannedRun((cell.corpus.digest, config, seed), cost, ended)

    share = halving.EXPECTED_SHARE if cell.search.pruner == "halving" and not winner else 1
    scored = {number for number, trial in enumerate(search.trials) if trial.trainings}
    runs = [
        planned(config, seed, share, ended=number in scored)
        for (number, config), seed in product(enumerate(configs), cell.trial_seeds)
    ]
    typical = Cost(fmean(run.cost.trained for run in runs), fmean(run.cost.scored for run in runs))
    is_sequential = search.has_sequential_trials
    later = product(range(len(configs), search.length), cell.trial_seeds)
    runs += [PlannedRun((search.key, each), typical, is_sequential=is_sequential) for each in later]
    for seed in [seed for seed in cell.seeds if seed not in cell.trial_seeds]:
        unknown = PlannedRun((search.key, seed), typical * (1 / share))
        runs.append(planned(winner, seed) if winner else unknown)
    runs += [planned(cell.space.first, seed) for seed in search.default_seeds]
    if any(config.method.needs_warm_up for config in configs):
        needs_all = winner is None or search.default_seeds or winner.method.needs_warm_up
        seeds = {*cell.trial_seeds, *(cell.seeds if needs_all else ())}
        runs += [planned(cell.warm_up, seed) for seed in seeds]
    return runs
