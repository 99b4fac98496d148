"""`lnrc.sweep` and `lnrc.dry_run`: running a sweep, and estimating one."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from lnrc.api.results import report, status
from lnrc.config.spec import Spec
from lnrc.config.spec_file import Tree, resolve_spec
from lnrc.execution.dry_run import Forecast, forecast
from lnrc.execution.provenance import environment, resolved
from lnrc.execution.sweep import run_plan
from lnrc.loggers.trackers import find_tracker
from lnrc.search.plan import Plan, make_plan
from lnrc.search.shards import parse_shard, take_shard
from lnrc.store.folder import SweepFolder
from lnrc.store.repeat import REPEAT, save_repeat
from lnrc.store.results import Status
from lnrc.utils.errors import LnrcError

SpecSource = str | Path | Mapping[str, Any]
_log = logging.getLogger(__name__)


def sweep(
    spec: SpecSource,
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    address: str | None = None,
    shard: str | None = None,
) -> Status:
    """Run or resume a sweep in the folder `out`, and write its report.

    `spec` is a preset's name, a YAML file or a mapping, and `overrides` are KEY=VALUE strings.
    With a `shard` such as "2/8", only that share is trained, and `merge` joins the shares.
    Bad input raises `InputError`. A cell that fails does not raise: see the status's `complete`.
    """
    tree, checked, folder, plan = _prepare(spec, overrides, out, shard)
    try:
        with folder.claim():
            folder.save_manifest(plan.manifest.model_copy(update={"environment": environment()}))
            save_repeat(folder.root / REPEAT, *resolved(tree, checked))
            for path in folder.drop_damaged_runs():
                _log.warning("%s is damaged, so its run will be trained again if needed.", path)
            try:
                if plan.cells:
                    run_plan(plan, folder, checked, address)
            except BaseException:
                # An earlier spec's tables must not stand, but the first fault is the one to tell.
                with suppress(LnrcError):
                    report(out)
                raise
            report(out)
    except OSError as error:
        raise LnrcError(
            f"The sweep has stopped at {error.filename or folder.root}: {error.strerror or error}. "
            "Nothing finished is lost. Once that is mended, the same command carries on."
        ) from error
    return status(out)


def dry_run(
    spec: SpecSource,
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    address: str | None = None,
    shard: str | None = None,
) -> Forecast:
    """Say what `sweep` would train, and estimate its hours and disk, here or on a cluster."""
    _, checked, folder, plan = _prepare(spec, overrides, out, shard)
    if address is None:
        return forecast(plan, folder, checked.resources, None)
    from lnrc.execution.ray_tune.supply import cluster_site

    with cluster_site(address) as site:
        return forecast(plan, folder, checked.resources, site)


def _prepare(
    spec: SpecSource, overrides: Iterable[str], out: str | Path, shard: str | None
) -> tuple[Tree, Spec, SweepFolder, Plan]:
    """Validate the spec, the folder and the data, in that order, which is quickest first."""
    share = None if shard is None else parse_shard(shard)
    tree, where = resolve_spec(spec, overrides)
    checked, folder = Spec.parse(deepcopy(tree), where), SweepFolder(out)
    for name in checked.loggers:
        find_tracker(name)
    folder.check_usable()
    plan = make_plan(checked)
    return tree, checked, folder, take_shard(plan, *share) if share else plan
