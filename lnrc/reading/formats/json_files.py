"""JSON Lines, and JSON in the shapes that pandas and data set hubs write."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from lnrc.reading.formats.encoding import Text
from lnrc.reading.formats.nested import TOO_DEEP, column_names, nested_table
from lnrc.reading.formats.table import Table
from lnrc.utils.errors import InputError, unknown

_COMMENTS = rb"(?:\s*(?://|#|```).*\n){0,9}"
_OPENING = re.compile(
    _COMMENTS + rb'\s*(\{\s*["}]|\[\s*[\[{\]]|\[\s*("(?:[^"\\\n]|\\.)*+"|\d+)\s*,)'
)


def json_table(text: Text, key: str) -> Table | None:
    """Read the text as JSON, if that is what it starts as. `key` may name a part of it."""
    if not _OPENING.match(text.utf8):
        return None
    lines = list(islice((line for line in BytesIO(text.utf8) if line.strip()), 20))
    # A last item of an array is a whole value too, so the first line, or most, must be one.
    whole = [isinstance(_parse(line), dict | list) for line in lines] if len(lines) > 1 else []
    if whole and not key and (whole[0] or sum(whole) > len(whole) / 2):
        return nested_table(f"{text.encoding} JSON Lines", lambda: _line_items(text), "line")
    document = _parse(text.utf8)
    if isinstance(document, json.JSONDecodeError):
        raise InputError(f"It is not valid JSON: {document}.")
    if key:
        keys = list(document) if isinstance(document, dict) else []
        if key not in keys:
            raise InputError(unknown("key", key, keys))
        document = document[key] if isinstance(document[key], dict | list) else []
    items = _find_records(document)
    return nested_table(f"{text.encoding} JSON", lambda: enumerate(items, 1), "record")


def _parse(source: str | bytes) -> Any:
    try:
        return json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        return error
    except ValueError:
        raise InputError("It holds a number of thousands of digits. Put it in quotes.") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None


def _line_items(text: Text) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            item = _parse(line.lstrip("\ufeff"))
            broken = isinstance(item, json.JSONDecodeError)
            yield number, ValueError(f"not valid JSON ({item.msg})") if broken else item


def _find_records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if document.keys() == {"match", "distinct"}:
        return [*_dedupe_pairs(document)]
    tables = [k for k, v in document.items() if _holds_records(v)]
    if len(tables) > 1:
        raise InputError(
            f"It holds several lists ({', '.join(tables)}). "
            f"Name one in the path, as in pairs.json/{tables[0]}."
        )
    if tables:
        return list(document[tables[0]])
    if values and all(isinstance(value, dict) for value in values):
        if len(values) == 1 and any(map(_holds_records, values[0].values())):
            return _find_records(values[0])
        return _by_index(document)
    return [document]


def _dedupe_pairs(document: dict[str, Any]) -> Iterator[object]:
    """Read a training file of the dedupe library: a list of pairs of records under each label."""
    for label, pairs in document.items():
        for pair in pairs if isinstance(pairs, list) else ():
            match pair:
                case {"__value__": [left, right]} | [left, right]:
                    yield {"left": left, "right": right, "label": label}
                case _:
                    yield ValueError("not a pair of records")


def _holds_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value[:10])


def _by_index(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Read {column: {row: value}} or {row: {column: value}}. Rows' keys are those with digits."""
    inner = column_names(document.values())
    numbered = all(map(str.isdigit, document)) and not all(map(str.isdigit, inner))
    if numbered or not all(re.search(r"\d", key) for key in inner):
        return [{"id": key} | value for key, value in document.items()]
    return [
        {"id": key} | {name: column[key] for name, column in document.items() if key in column}
        for key in inner
    ]
