"""`audit --cleaned`: the input written again, with the reviewer's labels in its own words."""

import csv
import io
import json
import logging
from pathlib import Path
from typing import Any

import pandas as pd

from lnrc.auditing.review import Verdicts
from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.formats.table import RawRecord
from lnrc.reading.names import unused
from lnrc.reading.pairs import TextPairs
from lnrc.reading.row_reader import RowReader
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_workbook

SUFFIXES = ".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet"

_log = logging.getLogger(__name__)


def write_cleaned(
    source: Readable, options: ReadOptions, pairs: TextPairs, verdicts: Verdicts, out: Path
) -> None:
    """Write every record, the rejected and unlabelled too, in the format of `out`'s suffix."""
    if not verdicts.by_pair:
        _log.warning("No row is reviewed yet, so %s has the labels of the input.", out)
    with opened_table(source, options) as (_, table, damaged):
        reader = RowReader(table, options, damaged, whole=True)
        records = [record for record, _, _ in reader.records]
        objects: dict[int, Any] = dict(reader.table.items()) if reader.table.items else {}
    columns, extracted = reader.columns, reader.extracted
    assert columns.label is not None
    label, path = columns.label, columns.names[columns.label]
    given = pairs.required_labels().tolist()

    def relabel(record: RawRecord, word: str, value: object) -> None:
        record.fields[label] = word
        if objects:
            objects[record.line] = _with(objects[record.line], path, value)

    def spelling(record: RawRecord) -> tuple[str, object]:
        return record.fields[label], _at(objects[record.line], path) if objects else None

    # Each class is written as the input first writes it.
    spellings = [spelling(records[pairs.records[given.index(each)]]) for each in (0, 1)]
    for index, verdict in verdicts.by_pair.items():
        if verdict.label != given[index]:
            relabel(records[pairs.records[index]], *spellings[verdict.label])
    # Without Hugging Face's metadata, a class's number could be read as the other class.
    for number, name in enumerate(pairs.layout.class_names):
        for record in records:
            if not record.fault and record.fields[label] == str(number):
                relabel(record, name, name)

    if extracted and not extracted.only_joins:
        _log.info("%s has a row for each pair, and not the layout of %s.", out, pairs.name)
    if lost := [str(record.line) for record in records if not record.fields]:
        _log.warning("%s lacks what could not be read: %s %s.", out, table.unit, ", ".join(lost))
    added = {columns.first, columns.second} if extracted and extracted.only_joins else set()
    names, *rows = (
        [cell for index, cell in enumerate(fields) if index not in added or is_faulty]
        for fields, is_faulty in [(columns.names, ""), *((r.fields, r.fault) for r in records)]
        if fields
    )
    sound = [each for each in objects.values() if isinstance(each, dict)]
    atomic.write(out, _content(names, rows, sound, out.suffix.lower()))


def _at(value: Any, path: str) -> Any:
    """Look a value up by its column's name, which is a path through objects and lists."""
    if not path:
        return value
    key, rest = _step(value, path)
    return _at(value[key], rest)


def _with(value: Any, path: str, new: object) -> Any:
    """Copy a record, with another value at a path."""
    if not path:
        return new
    (key, rest), copy = _step(value, path), value.copy()
    copy[key] = _with(value[key], rest, new)
    return copy


def _step(value: Any, path: str) -> tuple[str | int, str]:
    if isinstance(value, list):
        number, _, rest = path.partition(".")
        return int(number) - 1, rest
    key = max((key for key in value if f"{path}.".startswith(f"{key}.")), key=len)
    return key, path[len(key) + 1 :]


def _content(
    names: list[str], rows: list[list[str]], objects: list[Any], suffix: str
) -> str | bytes:
    """Write the rows as text, or the same records as `objects` where their types can be kept."""
    if suffix in (".csv", ".tsv"):
        writer = csv.writer(text := io.StringIO(), delimiter="," if suffix == ".csv" else "\t")
        writer.writerows([names, *rows] if any(names) else rows)
        return text.getvalue()
    titles: list[str] = []
    for index in range(max(map(len, [names, *rows]))):
        name = names[index] if index < len(names) else ""
        titles.append(unused(name or f"column {index + 1}", titles, "other_"))
    cells = [dict(zip(titles, map(str, row), strict=False)) for row in rows]
    if suffix == ".xlsx":
        return as_workbook(pd.DataFrame(cells, columns=titles))
    if suffix == ".parquet":
        try:
            return pd.DataFrame(objects or cells, dtype=object).to_parquet(index=False)
        except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
            raise InputError(f"Parquet cannot hold these records ({error}). Use .jsonl.") from None
    lines = [json.dumps(each, ensure_ascii=False, default=str) for each in objects or cells]
    whole = "\n".join(lines) if suffix == ".jsonl" else "[\n" + ",\n".join(lines) + "\n]"
    return f"{whole}\n".encode(errors="backslashreplace")
