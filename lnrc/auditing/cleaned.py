"""`audit --cleaned`: the input written again, with the reviewer's labels in its own words."""

import csv
import io
import json
import logging
import tempfile
from contextlib import suppress
from copy import deepcopy
from itertools import zip_longest
from operator import getitem, setitem
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lnrc.auditing.in_place import with_labels_replaced
from lnrc.config.dataset import ReadOptions
from lnrc.reading.destinations import checked_output
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.formats.table import RawRecord
from lnrc.reading.labels import JUDGED, is_among
from lnrc.reading.layouts.records import Answer
from lnrc.reading.names import columns_named, leaf, made_distinct
from lnrc.reading.pairs import read_pairs
from lnrc.reading.row_reader import RowReader
from lnrc.reading.text_pairs import TextPairs
from lnrc.utils import atomic
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_workbook

_SUFFIXES = ".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet"

_log = logging.getLogger(__name__)


def cleaned_target(out: str | Path, source: Readable, *reviews: Readable | None) -> Path:
    """Check where the file is to go, which is neither over the input nor over a review."""
    if Path(out).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Give --cleaned a name that ends in one of {', '.join(_SUFFIXES)}.")
    target = checked_output(out, [source], *_SUFFIXES, flag="--cleaned")
    if any(isinstance(each, Path) and each.resolve() == target.resolve() for each in reviews):
        raise InputError(f"{target} holds the audit or its review. Give --cleaned another name.")
    return target


def write_cleaned(
    source: Readable, options: ReadOptions, pairs: TextPairs, verdicts: Labels, out: Path
) -> None:
    """Write every record, the rejected and unlabelled too, in the format of `out`'s suffix."""
    if (verdicts < 0).all():
        _log.warning("No row is reviewed yet, so %s has the labels of the input.", out)
    with opened_table(source, options) as table:
        reader = RowReader(table, options, with_others=True)
        records = [record for record, _ in reader.records]
        objects: dict[int, Any] = dict(reader.table.items()) if reader.table.items else {}
    column, extracted = reader.columns.label, reader.extracted
    assert column is not None
    label, path = column.index, column.name

    def relabel(record: RawRecord, word: str, value: object) -> None:
        record.fields[label] = word
        if objects:
            objects[record.line] = deepcopy(objects[record.line])
            setitem(*_holder(objects[record.line], path), value)

    def spelling(new: int | str) -> tuple[str, object]:
        if isinstance(new, str):
            return new, new
        return words[new], objects and getitem(*_holder(objects[records[new].line], path))

    # The file's own label of each pair, which is none where votes tie.
    words = {number: records[number].fields[label] for number in pairs.records}
    given = np.array([pairs.layout.labels.get(word, -1) for word in words.values()])
    new_labels = [_new_label(each, words, pairs, options) for each in (0, 1)]
    changed = np.flatnonzero((verdicts >= 0) & (verdicts != given)).tolist()
    edits = {pairs.records[index]: new_labels[verdicts[index]] for index in changed}
    suffix = out.suffix.lower()
    if extracted.keeps_records and isinstance(source, Path) and source.suffix.lower() == suffix:
        is_json = "JSON" in table.format
        content = with_labels_replaced(source, options, records, column, edits, is_json)
        wanted = np.where(verdicts < 0, given, verdicts)
        if content is not None and _reads_as(content, options, pairs, wanted):
            atomic.write(out, content)
            return
        _log.info("%s is written anew, so more than its labels may differ from the input.", out)
    spellings = {new: spelling(new) for new in new_labels}
    for number, new in edits.items():
        relabel(records[number], *spellings[new])
    # Without Hugging Face's metadata, a class's number could be read as the other class. And a
    # column of Parquet holds either words or numbers.
    classes = {str(number): name for number, name in enumerate(pairs.layout.class_names)}
    if classes or (suffix == ".parquet" and {*JUDGED} & {*edits.values()}):
        for record in (each for each in records if not each.fault and each.fields[label]):
            word = classes.get(record.fields[label], record.fields[label])
            relabel(record, word, word)

    if not extracted.keeps_records:
        _log.info("%s has a row for each pair, and not the layout of %s.", out, pairs.name)
    if lost := [str(record.line) for record in records if not record.fields]:
        _log.warning("%s lacks what could not be read: %s %s.", out, table.unit, ", ".join(lost))
    added = [*map(reader.names.index, extracted.texts or ())] if extracted.keeps_records else []
    names, *rows = (
        [cell for index, cell in enumerate(fields) if index not in added or is_faulty]
        for fields, is_faulty in [(reader.names, ""), *((r.fields, r.fault) for r in records)]
        if fields
    )
    if extracted.answers:
        answers = [extracted.answers.get(r.position or 0, []) for r in records if r.fields]
        names, rows = _with_votes(names, rows, label, answers)
    if ties := int(((given < 0) & (verdicts < 0)).sum()):
        _log.warning("%s: unjudged pairs with no label, as their votes tie: %d.", out, ties)
    sound = [each for each in objects.values() if isinstance(each, dict)]
    atomic.write(out, _content(names, rows, sound, suffix))


def _new_label(
    label: int, words: dict[int, str], pairs: TextPairs, options: ReadOptions
) -> int | str:
    """Return the first record that has a label, to be copied, or else a word for the verdict.

    Where several classes or grades have that label, a verdict does not say which of them is right.
    """
    own = [word for word, each in pairs.layout.labels.items() if each == label]
    has_classes = options.positive_label or options.threshold is not None
    is_vague = has_classes and not all(is_among(word, own[:1]) for word in own)
    return next((n for n, word in words.items() if word in own and not is_vague), JUDGED[label])


def _with_votes(
    names: list[str], rows: list[list[str]], label: int, answers: list[list[Answer]]
) -> tuple[list[str], list[list[str]]]:
    """Name the verdicts' column so that no other is read in its place, and add the votes."""
    names = [f"input_{leaf(name)}" if columns_named([name], "label") else name for name in names]
    names[label] = "label"
    if max(map(len, answers)) < 2:
        return names, rows
    votes = (";".join(answer.value for answer in own) for own in answers)
    rows = [[*row, each] for row, each in zip(rows, votes, strict=True)]
    return [*names, *made_distinct(["given_votes"], "other_", names)], rows


def _reads_as(content: bytes, options: ReadOptions, pairs: TextPairs, labels: Labels) -> bool:
    """Whether a file's content holds the same pairs, with the wanted labels."""
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        (path := Path(folder, "cleaned")).write_bytes(content)
        found = read_pairs(path, options)
        is_same = (found.first, found.second) == (pairs.first, pairs.second)
        return is_same and np.array_equal(found.required_labels(), labels)
    return False


def _holder(value: Any, path: str) -> tuple[Any, str | int]:
    """Follow a column's name through objects and lists, to its holder and its key there."""
    keys = [*value] if isinstance(value, dict) else [str(n + 1) for n in range(len(value))]
    step = max((key for key in keys if f"{path}.".startswith(f"{key}.")), key=len)
    key = step if isinstance(value, dict) else int(step) - 1
    return (value, key) if step == path else _holder(value[key], path[len(step) + 1 :])


def _content(
    names: list[str], rows: list[list[str]], objects: list[Any], suffix: str
) -> str | bytes:
    """Write the rows as text, or the same records as `objects` where their types can be kept."""
    if suffix in (".csv", ".tsv"):
        writer = csv.writer(text := io.StringIO(), delimiter="," if suffix == ".csv" else "\t")
        writer.writerows([names, *rows] if any(names) else rows)
        return text.getvalue()
    padded = zip_longest(range(max(map(len, [names, *rows]))), names)
    titles = made_distinct((name or f"column {index + 1}" for index, name in padded), "other_")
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
