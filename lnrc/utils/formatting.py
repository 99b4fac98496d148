"""Values as people read them. Files for programs keep every digit."""

from collections.abc import Mapping


def format_params(params: Mapping[str, object], separator: str = ", ") -> str:
    """List hyperparameters as KEY=VALUE, with three significant digits."""
    return separator.join(
        f"{name}={float(f'{value:.3g}'):g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )
