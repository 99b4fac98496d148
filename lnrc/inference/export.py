"""`lnrc export`: a sweep's winner as a model's folder.

A sweep folder holds no text and no word vector, so the spec must lead to the data again.
"""

from pathlib import Path

from lnrc.config.spec import Spec
from lnrc.inference.model_folder import check_destination, save_model
from lnrc.inference.packing import pack
from lnrc.search.plan import make_plan
from lnrc.store.folder import SweepFolder
from lnrc.store.results import Result, read_results
from lnrc.utils.errors import InputError
from lnrc.utils.metrics import METRICS


def export_model(
    spec: Spec, folder: SweepFolder, wanted: dict[str, str | None], seed: int | None, out: Path
) -> str:
    """Export the cell with the best dev score among those wanted. Returns its name."""
    check_destination(out)
    folder.manifest()
    plan = make_plan(spec)
    seeds = spec.seed_list
    if (seed := seeds[0] if seed is None else seed) not in seeds:
        raise InputError(f"The sweep's seeds are {', '.join(map(str, seeds))}. Correct --seed.")
    result = _choose(read_results(folder, plan.manifest), wanted, spec.search.metric)
    cell, record = plan.cells[str(result.place.cell)], result.runs[seeds.index(seed)]
    config, name = cell.space.first.with_values(result.params), result.place.dataset
    language = plan.manifest.datasets[name].language
    options = spec.datasets[name].model_copy(update={"language": language})
    corpus = cell.corpus.with_noise(config.noise, seed)
    save_model(pack(corpus, options, config, record.blend, folder.weights(record)), out)
    return result.place.name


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
