"""How much each parameter of a finished search has mattered, by Optuna's PED-ANOVA."""

import warnings
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances

from lnrc.config.settings import Params


def importances(points: list[Params], scores: list[float]) -> dict[str, float]:
    """Return each parameter's share, the largest first. Higher scores must be better."""
    tried = {name: [*dict.fromkeys(point[name] for point in points)] for name in points[0]}
    domains: dict[str, Any] = {
        name: FloatDistribution(
            min(numbers), max(numbers), log=0 < 10 * min(numbers) < max(numbers)
        )
        if len(numbers := [v for v in values if isinstance(v, float)]) == len(values) > 4
        else CategoricalDistribution(values)
        for name, values in tried.items()
    }
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize")
    for point, score in zip(points, scores, strict=True):
        study.add_trial(optuna.create_trial(params=point, distributions=domains, value=score))
    with warnings.catch_warnings(action="ignore"):
        evaluator = PedAnovaImportanceEvaluator(target_quantile=0.3)
        return get_param_importances(study, evaluator=evaluator)
