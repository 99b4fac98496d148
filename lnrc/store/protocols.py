"""Comparing how cells were trained, so that no table mixes protocols without saying so."""

from typing import Any

from lnrc.config.settings import Params
from lnrc.config.training import TrainConfig
from lnrc.store.records import Manifest
from lnrc.store.results import Result

_OPEN = "(searched)"
"""Stands for a value that a search chose. It differs from no other."""
_CODE = "code", "imports", "files"


def settings_of(recipe: dict[str, Any]) -> tuple[Params, Params]:
    """Return a recipe's model parameters and keys of training, with the defaults that it omits."""
    model = {key: value for key, value in recipe["model"].items() if key not in ("name", *_CODE)}
    defaults = TrainConfig().model_dump()
    training = {key: recipe.get(key, default) for key, default in defaults.items()}
    return model, {key: value for key, value in training.items() if value is not None}


def shared_protocol(result: Result, manifest: Manifest) -> Params:
    """Return what methods must share for a fair comparison: the model, training and tuning."""
    assert result.record is not None
    recipe, sweep = result.record.recipe, manifest.sweep_of(result.place)
    chosen = [key.removeprefix("training.") for key in (*result.searched, *result.record.inherited)]
    shared = [key for key in chosen if key.startswith("model.") or key in TrainConfig.key_names()]
    tuning = {"trials": sweep.trials, "space": " ".join(sweep.shared_space) or "none"}
    return {
        **{f"model.{key}": value for key, value in recipe["model"].items()},
        **settings_of(recipe)[1],
        **dict.fromkeys(shared, _OPEN),
        "search.metric": result.metric,
        "search.selection": recipe.get("selection", "labels"),
        "numerics": recipe["numerics"],
        **(dict.fromkeys(tuning, _OPEN) if result.place.is_reused else tuning),
    }


def row_protocol(result: Result, manifest: Manifest) -> Params:
    """Return what the cells of one row must share: also the method, its code and its search."""
    assert result.record is not None
    recipe, place = result.record.recipe, result.place
    chosen = {*result.searched, *result.record.inherited}
    # A method is told its column's noise rate, unless its entry sets one.
    if recipe["first"].get("rho") == (place.noise.assumed or place.noise.rate):
        chosen |= {"rho", "skew"}
    search = {key: value for key, value in recipe.get("search", {}).items() if key != "seeds"}
    return {
        **{f"method.{k}": _OPEN if k in chosen else v for k, v in recipe["first"].items()},
        **{key: recipe.get(key) for key in ("method", *_CODE)},
        "trusted_size": place.trusted_pairs,
        "search": _OPEN if place.is_reused or place.origin else str([recipe["space"], search]),
        **shared_protocol(result, manifest),
    }


def differences(one: Params, other: Params) -> list[str]:
    """List the keys in which two protocols differ. Two models differ by their names alone."""
    values = {key: (one.get(key), other.get(key)) for key in one | other}
    keys = [key for key, (a, b) in values.items() if a != b and _OPEN not in (a, b)]
    if "model.name" in keys:
        return [key for key in keys if key == "model.name" or not key.startswith("model.")]
    return keys


def is_same_winner(one: Result, other: Result) -> bool:
    """Whether two finished cells trained the same thing, on whatever seeds."""
    if any(one.params[key] != other.params[key] for key in one.params.keys() & other.params):
        return False
    recipes = [each.record.recipe for each in (one, other) if each.record]
    codes = [[recipe.get(key) for key in ("method", "code", "imports")] for recipe in recipes]
    runs = [(one.runs[0], other.runs[0]), *zip(one.warm_ups[:1], other.warm_ups[:1], strict=False)]
    any_seed = {"seed": None, "stages": None}
    return codes[0] == codes[1] and all(a.recipe | any_seed == b.recipe | any_seed for a, b in runs)
