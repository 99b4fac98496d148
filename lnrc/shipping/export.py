"""`lnrc export`: a sweep's winner as a model's folder.

A sweep folder holds no text and no word vector, so the spec must lead to the data again.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lnrc.config.dataset import Dataset
from lnrc.config.spec import Spec
from lnrc.config.spec_file import load_spec
from lnrc.encoders.usage import Usage
from lnrc.inference.model_folder import model_destination, save_model
from lnrc.methods.with_label_model import encoder_of
from lnrc.reading.labels import number
from lnrc.search.plan import Plan, make_plan
from lnrc.shipping.assemble import Draft, assemble
from lnrc.shipping.thresholds import Aim
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Manifest
from lnrc.store.results import Result, read_results
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError
from lnrc.utils.metrics import METRICS

# Parts of a cell's recipe that a stored one may lack, and more if its sweep had earlier defaults.
_NEWER_KEYS = {"selects_with_encoder", "files"}
_SINCE_EARLIER_DEFAULTS = {"imports", "label_model", "match_first", "max_length"}
_log = logging.getLogger(__name__)


def export(
    spec: str | Path | Mapping[str, Any],
    overrides: Iterable[str] = (),
    *,
    sweep: str | Path,
    out: str | Path,
    dataset: str | None = None,
    noise: str | float | None = None,
    method: str | None = None,
    seed: int | None = None,
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
) -> str:
    """Write a winner of the sweep in the folder `sweep` as a model. Returns its cell's name.

    Without `method`, the one with the best dev score is taken, and without `seed` the first. The
    threshold is set as by `train`, and by default for the sweep's metric.
    """
    aim, asked = Aim.of(metric, target_precision, target_recall), load_spec(spec, overrides)
    target, folder = model_destination(out), SweepFolder(sweep)
    if is_earlier := bool((stored := folder.manifest()).earlier_defaults):
        _log.info("This sweep ran under earlier defaults, and is exported as it was trained.")
    asked, seeds = _as_it_ran(asked, stored), asked.seed_list
    if (seed := seeds[0] if seed is None else seed) not in seeds:
        raise InputError(f"The sweep's seeds are {', '.join(map(str, seeds))}. Correct --seed.")
    ignored = _NEWER_KEYS | (_SINCE_EARLIER_DEFAULTS if is_earlier else set())
    plan, rate = _with_stored_keys(make_plan(asked), folder, ignored), number(str(noise))
    tag = None if noise is None else str(noise) if rate is None else f"{rate:g}"
    wanted = {"dataset": dataset, "noise": tag, "method": method}
    result = _choose(read_results(folder, plan.manifest), wanted, asked.search.metric)
    cell, record = plan.cells[str(result.place.cell)], result.runs[seeds.index(seed)]
    config, name = cell.space.base.with_values(result.params), result.place.dataset
    language = plan.manifest.datasets[name].language
    options = asked.datasets[name].model_copy(update={"language": language})
    corpus, encoder = cell.corpus.with_noise(config.noise, seed), encoder_of(config.method)
    if is_earlier:
        encoder = encoder and replace(encoder, usage=Usage())
        if config.model.name == "hf":
            trained = {"max_length": record.recipe["model"]["max_length"], "match_first": False}
            config = replace(config, model=config.model.model_copy(update=trained))
    with TemporaryDirectory() as scratch:
        saved = assemble(corpus, options, config, record, folder.weights(record), encoder, scratch)
        draft, truth = Draft.of(saved, corpus, "cpu").calibrated(config, record)
        if aim != Aim() or not is_earlier:
            saved, choice = draft.finished(truth, aim := aim.or_for(config.metric))
            _log.info("%s", choice.describe())
        save_model(saved := draft.completed(saved, truth, aim, corpus), target)
    if saved.card.part:
        _log.info("%s", saved.card.part.describe(target))
    return result.place.name


def _as_it_ran(spec: Spec, stored: Manifest) -> Spec:
    """Give a spec's unset keys the values that they had when a sweep ran."""

    def as_it_was(name: str, dataset: Dataset) -> Dataset:
        then = dict(stored.earlier_defaults)
        if summary := stored.datasets.get(name):
            then["language"] = summary.language
        # `pair` once meant what `row` does now.
        given = {k for k in dataset.model_fields_set if getattr(dataset, k) not in (None, "pair")}
        kept = {"trust_labels": True, "raw_rows": (summary or dataset).raw_rows}
        return dataset.model_copy(update={k: then[k] for k in then.keys() - given} | kept)

    datasets = {name: as_it_was(name, dataset) for name, dataset in spec.datasets.items()}
    search = spec.search
    if "selection" not in search.model_fields_set:
        search = search.model_copy(update={"selection": stored.search.selection})
    return spec.model_copy(update={"datasets": datasets, "search": search})


def _with_stored_keys(plan: Plan, folder: SweepFolder, ignored: set[str]) -> Plan:
    """Name a plan's cells by the keys of the folder's cells that differ only in `ignored` keys."""

    def core(recipe: object) -> object:
        if not isinstance(recipe, dict):
            return recipe
        return {key: core(value) for key, value in recipe.items() if key not in ignored}

    records = {p.cell: folder.cell(p.cell) for p in folder.manifest().places if p.cell}
    stored = {digest(core(record.recipe)): key for key, record in records.items() if record}
    keys: dict[str | None, str] = {}
    for key, cell in plan.cells.items():
        recipe = replace(cell, origin=keys.get(cell.origin)).recipe()
        keys[key] = stored.get(digest(core(recipe)), key)
    places = [p.model_copy(update={"cell": keys.get(p.cell)}) for p in plan.manifest.places]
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
        is_open = value is None and key != "method" and len(choices) > 1
        if is_open or value not in (None, *choices):
            listed = ", ".join(choices)
            raise InputError(f"Give --{key} one of these, which are finished: {listed}.")
        left = [result for result in left if value in (None, facts(result)[key])]
    totals = [sum(run.dev_score or 0 for run in result.runs) for result in left]
    return left[METRICS[metric].ranking(totals)[0]]
