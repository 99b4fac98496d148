"""Bringing the JSON of an earlier release into today's shape, as it is read.

Only this module knows what earlier formats held. Each function leaves today's JSON as it is.
"""

from typing import Any

Json = dict[str, Any]
_FORMAT_1_DEFAULTS = {"max_tokens": 64, "split_by": "row", "trust_labels": True}


def migrate_manifest(old: Json) -> Json:
    """List the seeds, which were counted, and note the defaults that have changed since."""
    if isinstance(old.get("seeds"), int):
        old = old | {"seeds": old.get("listed_seeds") or [*range(old["seeds"])]}
    old = old | {"search": {"selection": "labels"} | old.get("search", {})}
    return old | {"earlier_defaults": _FORMAT_1_DEFAULTS} if old["format"] == 1 else old


def migrate_epoch(old: Json) -> Json:
    """Put the dev accuracy, once the only metric, among the others."""
    accuracy = old.get("dev_accuracy")
    return old if accuracy is None else old | {"dev": {"accuracy": accuracy} | old.get("dev", {})}


def migrate_run(old: Json) -> Json:
    """Migrate the epochs of a finished or a paused run."""
    return old | {"epochs": [*map(migrate_epoch, old["epochs"])]}


def migrate_cell(old: Json) -> Json:
    """Migrate a cell's trials, and key its winner's runs by their seeds."""
    if (choice := old.get("choice")) and isinstance(keys := choice["trainings"], list):
        by_seed = dict(zip(choice.get("seeds") or range(len(keys)), keys, strict=True))
        old = old | {"choice": choice | {"trainings": by_seed}}
    return old | {"trials": [*map(_migrate_trial, old.get("trials", []))]}


def _migrate_trial(old: Json) -> Json:
    if "state" not in old:
        value = old.get("dev_accuracy")
        old = old | {"state": "diverged" if value is None else "complete", "value": value}
    keys = [old["training"], *old.get("other_trainings", [])] if old.get("training") else []
    return {"trainings": keys} | old
