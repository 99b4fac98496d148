"""Values as people read them. Files for programs keep every digit."""

from collections.abc import Mapping


def format_value(value: object) -> str:
    """Print a hyperparameter, with three significant digits."""
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)


def format_params(params: Mapping[str, object]) -> str:
    """List hyperparameters as KEY=VALUE."""
    return ", ".join(f"{name}={format_value(value)}" for name, value in params.items())


def format_duration(seconds: float) -> str:
    """Format an estimated time, rounded to five seconds or to a minute."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def counted(count: int, noun: str) -> str:
    """Write a number of things, as in "1 text" and "1,200 texts"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
