"""A list with one text on each line, in which a comma is part of the text."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lnrc.reading.formats.encoding import Text
from lnrc.reading.formats.nested import as_text
from lnrc.reading.formats.separated import single_column
from lnrc.reading.formats.table import HEAD, RawRecord, Table
from lnrc.reading.names import ANY_ID, columns_named, names_a_text
from lnrc.reading.values import is_number, mostly

PLAIN_LINES = "plain lines"


def plain_table(text: Text, suffixes: list[str]) -> Table | None:
    """Return a table of one column, or None if the text has several or is JSON with records."""
    head = [line for line in islice(text.lines(), HEAD) if line.strip()]
    is_json = bool({".json", ".jsonl"} & {*suffixes})
    if is_json or (head and head[0].lstrip().startswith(("[", "{"))):
        with suppress(ValueError, RecursionError):
            return _json_texts(_json_values(text, head))
        if is_json:
            return None
    is_csv = bool({".csv", ".tsv"} & {*suffixes})
    if not head or any(_cuts_into_columns(head, each, is_csv) for each in "\t;,|"):
        return None
    if is_csv:
        return Table("one column", single_column(text))

    def lines(_: object) -> Iterator[RawRecord]:
        numbered = enumerate(map(str.strip, text.lines()), 1)
        return (RawRecord(number, [line]) for number, line in numbered if line)

    return Table(PLAIN_LINES, lines)


def _json_values(text: Text, head: list[str]) -> object:
    """Read an array, or lines of bare strings. Of lines of records, only the first is read."""
    start = "".join(head[:1]).lstrip()
    if start.startswith('"'):
        return [json.loads(line) for line in text.lines() if line.strip()]
    return json.loads(start if start.startswith("{") else text.utf8)


def _json_texts(values: object) -> Table | None:
    """Make a table of a list that is mostly single values. A record among them is malformed."""
    if not isinstance(values, list):
        return None
    records = [
        RawRecord(n, [as_text(value)], "not a text" if isinstance(value, dict | list) else "")
        for n, value in enumerate(values, 1)
    ]
    is_nested = sum(bool(record.fault) for record in records) > len(records) / 2
    return None if is_nested else Table("JSON", lambda _: iter(records), [""], "record")


def _cuts_into_columns(head: list[str], separator: str, is_csv: bool) -> bool:
    """Whether a separator gives a header of several names, or cuts nearly all lines alike."""
    with suppress(csv.Error):
        rows = [row for row in csv.reader(head, delimiter=separator) if any(row)]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        short = (row for row in rows[:5] if all(len(cell.split()) < 4 for cell in row))
        worded = (row for row in short if len(row) == width > 1 and not any(map(is_number, row)))
        cells = [cell for row in worded for cell in row if cell]
        if any(map(names_a_text, cells)) or columns_named(cells, *ANY_ID):
            return True
        if width < 2 or (len(rows[0]) == 1 and names_a_text(rows[0][0])):
            return False
        even = [row for row in rows if len(row) == width]
        # A separator before a space, or a comma outside a CSV file, is a text's own.
        is_spaced = mostly([row[1] for row in even], lambda field: field.startswith(" "))
        if separator != "\t" and (is_spaced or (separator == "," and not is_csv)):
            # Only a row of single words above a column of numbers says otherwise.
            has_names = all(cell.strip().isidentifier() for cell in even[0])
            return has_names and len(even) > 2 and all(is_number(row[0]) for row in even[1:])
        titles = min(rows.index(even[0]), 5) if count > 2 else 0
        return count >= 0.9 * (len(rows) - titles) and (is_csv or separator == "\t" or count > 2)
    return False
