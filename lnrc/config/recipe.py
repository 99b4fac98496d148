"""Which settings enter a run's recipe, the JSON whose hash is its key in a sweep folder.

The settings below are always in it, as they were in format 1. Any other enters only when it is off
its default, so adding a setting makes no stored run stale. Such a default must never change.
"""

from typing import Any

from pydantic import BaseModel

ALWAYS_IN_RECIPE = {
    "TrainConfig": "epochs batch_size learning_rate clip_norm precision optimiser schedule",
    "re2": "hidden blocks convolutions dropout",
    "bigru": "hidden cell bidirectional dropout",
    "hf": "source revision max_length pretrained",
    "standard": "",
    "gce": "q kappa warm_up",
    "noise-layer": "beta gain",
    "forward": "rho skew",
    "co-teaching": "rho forget ramp",
    "self-paced": "weighting start end warm_up",
    "curriculum": "lambda groups k equal_steps rank_scores per_class order",
    "lexical": "",
    "guided": "trust memory",
}


def recipe_values(settings: BaseModel) -> dict[str, Any]:
    """Return the recipe's part for a method, a model or a `TrainConfig`. A plug-in gives all."""
    values = settings.model_dump()
    always = ALWAYS_IN_RECIPE.get(getattr(settings, "name", "TrainConfig"))
    if always is None or getattr(settings, "code", None):
        return values
    kept = {*always.split(), *settings.model_dump(exclude_defaults=True)}
    return {key: value for key, value in values.items() if key in kept}
