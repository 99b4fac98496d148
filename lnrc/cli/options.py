"""The arguments and options that several commands share, and how a command calls its function."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from lnrc.cli.printing import print_result

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
SpecName = Annotated[
    str, Argument(metavar="SPEC", help="A YAML file, or a preset such as quickstart or paper.")
]
Overrides = Annotated[
    list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Changes, such as batch_size=50.")
]
EngineOption = Annotated[
    str, Option(metavar="auto|eager|static", help="How steps are computed; static suits a GPU.")
]

# Keys of a spec's data set, each with its type, its placeholder and its help.
Options = dict[str, tuple[Any, str | None, str]]
READING: Options = {
    "text_columns": (str, "A,B", "The two texts, by name or by number from 1; + joins fields."),
    "label_column": (str, "NAME", "The column of labels."),
    "id_column": (str, "NAME", "The column of ids."),
    "positive_label": (list[str], "VALUE", "A label that means a match. Repeat it for several."),
    "threshold": (float, "SCORE", "The lowest graded score that is a match."),
    "separator": (str, "TEXT", "What stands between fields; `tab` for a tab."),
    "header": (bool, None, "Whether the first row names the columns."),
    "ragged": (bool, None, "Keep any row that reaches the texts and the label."),
    "encoding": (str, "NAME", "The encoding, such as big5."),
    "language": (str, "NAME", "en, zh, characters, or spaces for texts that are tokenised."),
    "max_rejected": (float, "SHARE", "The share of rows that may be rejected; 0.01 by default."),
}
UNLABELLED: Options = {
    key: READING[key] for key in READING if key not in ("positive_label", "threshold", "language")
} | {"max_rejected": (float, "SHARE", "Fail if a larger share of the records cannot be scored.")}
TRUST: Options = {"trust_labels": (bool, None, "Accept labels that look reversed or directional.")}
TOKENS: Options = {
    "vectors": (str, "FILE", "Word vectors, or glove-840b or sogou."),
    "partial_vectors": (bool, None, "Accept fewer vectors than the header says."),
    "max_tokens": (int, "N", "Longer texts are cut; 512 by default."),
}
Command = Callable[..., None]


def calls(
    function: Callable[..., Any], show: Callable[[Any], None] | None, options: Options
) -> Callable[[Command], Command]:
    """Make a signature into a command that passes its values to a function of the API.

    The command gains `options`, and `--json` if there is a `show` to print the result otherwise.
    """

    def decorate(declared: Command) -> Command:
        def command(as_json: bool = False, **values: Any) -> None:
            result = function(**{key: value for key, value in values.items() if value is not None})
            if show:
                print_result(result, show, as_json)

        added = [
            _keyword(name, Annotated[kind | None, Option(metavar=metavar, help=text)], None)
            for name, (kind, metavar, text) in options.items()
        ] + [_keyword("as_json", AsJson, False)] * bool(show)
        parameters = [*inspect.signature(declared).parameters.values(), *added]
        command.__name__, command.__doc__ = declared.__name__, declared.__doc__
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def _keyword(name: str, annotation: Any, default: object) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
