"""`lnrc export`: a sweep's winner as a model's folder.

A sweep folder holds no text and no word vector, so the spec must lead to the data again.
"""

import logging
from dataclasses import replace
from pathlib import Path

import torch

from lnrc.config.dataset import Dataset
from lnrc.config.spec import Spec
from lnrc.encoders.usage import Usage
from lnrc.inference.model_folder import check_model_destination, save_model
from lnrc.methods.with_label_model import encoder_of
from lnrc.search.plan import Plan, make_plan
from lnrc.shipping.assemble import AGAINST, assemble, calibrate, set_threshold
from lnrc.shipping.thresholds import Aim
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Manifest
from lnrc.store.results import Result, read_results
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError
from lnrc.utils.metrics import METRICS

# Parts of a cell's recipe that have been added, or given another default, since an earlier sweep.
_NEWER_KEYS = {"imports", "label_model", "match_first", "max_length"}
_log = logging.getLogger(__name__)


def export_model(
    spec: Spec,
    folder: SweepFolder,
    wanted: dict[str, str | None],
    seed: int | None,
    aim: Aim,
    out: Path,
) -> str:
    """Export the cell with the best dev score among those wanted. Returns its name."""
    check_model_destination(out)
    if is_earlier := bool((stored := folder.manifest()).earlier_defaults):
        _log.info("This sweep ran under earlier defaults, and is exported as it was trained.")
        spec = _with_earlier_defaults(spec, stored)
    plan = _with_stored_keys(make_plan(spec), folder) if is_earlier else make_plan(spec)
    seeds = spec.seed_list
    if (seed := seeds[0] if seed is None else seed) not in seeds:
        raise InputError(f"The sweep's seeds are {', '.join(map(str, seeds))}. Correct --seed.")
    result = _choose(read_results(folder, plan.manifest), wanted, spec.search.metric)
    cell, record = plan.cells[str(result.place.cell)], result.runs[seeds.index(seed)]
    config, name = cell.space.base.with_values(result.params), result.place.dataset
    language = plan.manifest.datasets[name].language
    options = spec.datasets[name].model_copy(update={"language": language})
    corpus = cell.corpus.with_noise(config.noise, seed)
    encoder = encoder_of(config.method)
    if is_earlier:
        encoder = encoder and replace(encoder, usage=Usage())
        if config.model.name == "hf":
            trained = {"max_length": record.recipe["model"]["max_length"], "match_first": False}
            config = replace(config, model=config.model.model_copy(update=trained))
    saved = assemble(corpus, options, config, record, folder.weights(record), encoder)
    if aim != Aim() or not is_earlier:
        if aim == Aim() and METRICS[config.metric].moves_threshold:
            aim = Aim.parse({"metric": config.metric})
        cpu, against = torch.device("cpu"), AGAINST[config.selection]
        saved, truth = calibrate(saved, corpus, config, record, cpu)
        saved, choice = set_threshold(saved, corpus, truth, against, aim, cpu)
        _log.info("%s", choice.describe())
    save_model(saved, out)
    return result.place.name


def _with_earlier_defaults(spec: Spec, stored: Manifest) -> Spec:
    """Give a spec's unset keys the values that they had when a sweep ran."""

    def as_it_was(name: str, dataset: Dataset) -> Dataset:
        then = dict(stored.earlier_defaults)
        if name in stored.datasets:
            then["language"] = stored.datasets[name].language
        given = dataset.model_dump(exclude_unset=True, exclude_defaults=True)
        given |= dataset.model_dump(include=dataset.model_fields_set & {"max_tokens"})
        return dataset.model_copy(update={k: v for k, v in then.items() if k not in given})

    datasets = {name: as_it_was(name, dataset) for name, dataset in spec.datasets.items()}
    search = spec.search
    if "selection" not in search.model_fields_set:
        search = search.model_copy(update={"selection": stored.search.selection})
    return spec.model_copy(update={"datasets": datasets, "search": search})


def _with_stored_keys(plan: Plan, folder: SweepFolder) -> Plan:
    """Name a plan's cells by the keys of the folder's cells that differ only in `_NEWER_KEYS`."""

    def core(recipe: object) -> object:
        if not isinstance(recipe, dict):
            return recipe
        return {key: core(value) for key, value in recipe.items() if key not in _NEWER_KEYS}

    records = {p.cell: folder.cell(p.cell) for p in folder.manifest().places if p.cell}
    stored = {digest(core(record.recipe)): key for key, record in records.items() if record}
    keys = {key: stored.get(digest(core(cell.recipe())), key) for key, cell in plan.cells.items()}
    places = [p.model_copy(update={"cell": keys.get(str(p.cell))}) for p in plan.manifest.places]
    cells = {keys[key]: cell for key, cell in plan.cells.items()}
    return Plan(plan.manifest.model_copy(update={"places": places}), cells)


def _choose(results: list[Result], wanted: dict[str, str | None], metric: str) -> Result:
    def facts(result: Result) -> dict[str, str]:
        place = result.place
        return {"dataset": place.dataset, "noise": place.noise.tag, "method": place.method}

    left = [result for result in results if result.state == "done" and not result.place.varies]
    if not left:
        raise InputError(
            "The folder has no finished cell of this spec and data. Give the spec and the "
            "overrides that the sweep had."
        )
    for key, value in wanted.items():
        choices = list(dict.fromkeys(facts(result)[key] for result in left))
        if value not in (None, *choices) or (
            value is None and key != "method" and len(choices) > 1
        ):
            raise InputError(
                f"Give --{key} one of these, which are finished: {', '.join(choices)}."
            )
        left = [result for result in left if value in (None, facts(result)[key])]
    totals = [sum(run.dev_score or 0 for run in result.runs) for result in left]
    return left[METRICS[metric].ranking(totals)[0]]
