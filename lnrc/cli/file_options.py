"""The options of every command that reads pairs. Each is a key of a spec's data set."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "text_columns": (str, "A,B", "The two columns of text, by name or by number from 1."),
    "label_column": (str, "NAME", "The column of labels."),
    "id_column": (str, "NAME", "The column of ids."),
    "positive_label": (str, "VALUE", "The label that means a match."),
    "threshold": (float, "SCORE", "The lowest graded score that is a match."),
    "separator": (str, "TEXT", "What stands between fields; `tab` for a tab."),
    "header": (bool, None, "Whether the first row names the columns."),
    "ragged": (bool, None, "Keep any row that reaches the texts and the label."),
    "encoding": (str, "NAME", "The encoding, such as big5."),
    "language": (str, "en|zh|spaces", "The language; `spaces` for texts that are tokenised."),
    "max_rejected": (float, "SHARE", "The share of rows that may be rejected; 0.01 by default."),
}


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets those that are set as `**options`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, Option(metavar=metavar, help=text)],
        )
        for name, (kind, metavar, text) in _OPTIONS.items()
    ]

    @functools.wraps(command)
    def wrapped(**values: Any) -> None:
        command(**{k: v for k, v in values.items() if k not in _OPTIONS or v is not None})

    wrapped.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return wrapped
