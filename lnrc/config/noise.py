"""The kinds of label noise that a spec can ask for, and their names in tables and paths."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from lnrc.config.settings import Component, Settings, Value
from lnrc.utils.formatting import format_params


def _check_noise_rate(rate: float) -> float:
    if not 0 <= rate < 0.5:
        raise ValueError(
            f"A noise rate must be at least 0 and below 0.5, not {rate:g}: at 0.5 the labels "
            "carry no information. Write 20% as 0.2."
        )
    return rate


NoiseRate = Annotated[float, AfterValidator(_check_noise_rate)]


class Noise(Settings):
    """Which labels are flipped. `given` flips none: they are noisy already, at rate `assumed`."""

    kind: Literal["uniform", "class", "overlap", "given", "plug-in"] = "uniform"
    rate: NoiseRate = 0.0
    skew: float = 0.0
    """How much more than `rate` positives are flipped, and negatives less."""
    assumed: NoiseRate | None = None
    name: str = ""
    """The column that has the given labels, if it is not the data set's own. Or the plug-in."""
    params: tuple[tuple[str, Value], ...] = ()
    plug_in: Component | None = Field(None, exclude=True)
    """The `NoiseModel` with those parameters, once it is loaded."""

    @property
    def by_class(self) -> tuple[float, float]:
        """The flip rates for negatives and for positives."""
        return round(self.rate - self.skew, 10), round(self.rate + self.skew, 10)

    @property
    def heading(self) -> str:
        """The noise as a table's heading, in percent: `20`, or `10/30`."""
        rates = self.by_class if self.kind == "class" else [self.rate]
        percent = "/".join(f"{100 * rate:g}" for rate in rates)
        assumed = "" if self.assumed is None else f" ({100 * self.assumed:g} assumed)"
        if self.kind == "given":
            return (self.name or "given") + assumed
        return f"{percent} by {self._shape}" if self._shape else percent

    @property
    def phrase(self) -> str:
        """The noise in a sentence: `20% noise`."""
        if self.kind == "given" and self.name:
            return f"labels of {self.heading}"
        percent, _, rest = self.heading.partition(" ")
        return f"{'given labels' if self.kind == 'given' else percent + '% noise'} {rest}".strip()

    @property
    def tag(self) -> str:
        """The noise in a path or a CSV file: `0.2`, or `overlap-0.2`."""
        if self.kind == "given":
            return self.name or ("given" if self.assumed is None else f"assumed-{self.assumed:g}")
        if self.kind == "class":
            return "{:g}-{:g}".format(*self.by_class)
        return f"{self._shape}-{self.rate:g}" if self._shape else f"{self.rate:g}"

    @property
    def _shape(self) -> str:
        """What decides which pairs are flipped, unless chance alone does."""
        own = f"{self.name} {format_params(dict(self.params))}".strip()
        return "overlap" if self.kind == "overlap" else own

    def recipe(self) -> dict[str, Any]:
        """Return the part of a run's recipe that decides the flips."""
        if self.rate == 0 or self.kind == "uniform":
            return {"noise_rate": self.rate}
        noise = self.plug_in.recipe() if self.plug_in else self.tag
        return {"noise_rate": self.rate, "noise": noise}


def as_noise(entry: object) -> Noise:
    """Parse an entry of a spec's `noise_rates`."""
    match entry:
        case Noise():
            return entry
        case bool():
            pass
        case int() | float():
            return Noise(rate=_check_noise_rate(entry))
        case "given":
            return Noise(kind="given")
        case {"assumed": int() | float() as rate, **rest} if not rest:
            return Noise(kind="given", assumed=_check_noise_rate(rate))
        case {"column": str() | int() as name, **rest} if rest.keys() <= {"assumed"}:
            return Noise.model_validate({"kind": "given", "name": str(name), **rest})
        case {"name": str(name), "rate": int() | float() as rate, **rest}:
            own = {"name": name, "rate": rate, "params": sorted(rest.items())}
            return Noise.model_validate({"kind": "plug-in", **own})
        case {"overlap": int() | float() as rate, **rest} if not rest:
            return Noise(kind="overlap", rate=_check_noise_rate(rate))
        case {"negative": int() | float() as low, "positive": int() | float() as high, **rest} if (
            not rest
        ):
            if min(low, high) < 0 or low + high >= 1:
                raise ValueError(
                    f"The classes' rates must be at least 0 and sum to below 1, not {low:g} and "
                    f"{high:g}: at 1 the labels carry no information. Write 20% as 0.2."
                )
            mean = (low + high) / 2
            return Noise(kind="class", rate=round(mean, 10), skew=round(high - mean, 10))
    raise ValueError(
        f"{entry!r} is no kind of noise. Write a rate such as 0.2, "
        "{negative: 0.1, positive: 0.3}, {overlap: 0.2}, given, {assumed: 0.2}, {column: NAME}, "
        "or a plug-in as {name: FILE.py, rate: 0.2}."
    )
