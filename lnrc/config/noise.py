"""The kinds of label noise that a spec can ask for, and their names in tables and paths."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from lnrc.config.settings import Settings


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

    kind: Literal["uniform", "class", "overlap", "given"] = "uniform"
    rate: NoiseRate = 0.0
    skew: float = 0.0
    """How much more than `rate` positives are flipped, and negatives less."""
    assumed: NoiseRate | None = None

    @property
    def by_class(self) -> tuple[float, float]:
        """The flip rates for negatives and for positives."""
        return round(self.rate - self.skew, 10), round(self.rate + self.skew, 10)

    @property
    def heading(self) -> str:
        """The noise as a table's heading, in percent: `20`, or `10/30`."""
        rates = self.by_class if self.kind == "class" else [self.rate]
        percent = "/".join(f"{100 * rate:g}" for rate in rates)
        given = "given" if self.assumed is None else f"given ({100 * self.assumed:g} assumed)"
        return {"overlap": f"{percent} by overlap", "given": given}.get(self.kind, percent)

    @property
    def phrase(self) -> str:
        """The noise in a sentence: `20% noise`."""
        percent, _, rest = self.heading.partition(" ")
        return f"{'given labels' if self.kind == 'given' else percent + '% noise'} {rest}".strip()

    @property
    def tag(self) -> str:
        """The noise in a path or a CSV file: `0.2`, or `overlap-0.2`."""
        if self.assumed is not None:
            return f"assumed-{self.assumed:g}"
        if self.kind == "class":
            return "{:g}-{:g}".format(*self.by_class)
        return {"overlap": f"overlap-{self.rate:g}", "given": "given"}.get(
            self.kind, f"{self.rate:g}"
        )

    def recipe(self) -> dict[str, Any]:
        """Return the part of a run's recipe that decides the flips."""
        shaped = self.rate > 0 and self.kind != "uniform"
        return {"noise_rate": self.rate} | ({"noise": self.tag} if shaped else {})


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
        case {"overlap": int() | float() as rate, **rest} if not rest:
            return Noise(kind="overlap", rate=_check_noise_rate(rate))
        case {"negative": int() | float() as low, "positive": int() | float() as high, **rest} if (
            not rest
        ):
            mean = (_check_noise_rate(low) + _check_noise_rate(high)) / 2
            return Noise(kind="class", rate=round(mean, 10), skew=round(high - mean, 10))
    raise ValueError(
        f"{entry!r} is no kind of noise. Write a rate such as 0.2, "
        "{negative: 0.1, positive: 0.3}, {overlap: 0.2}, given, or {assumed: 0.2}."
    )
