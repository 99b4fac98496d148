"""CSV, TSV and their kin, in which a quotation mark may be quoting or may be text.

The `csv` module reads a file one way or the other, and a stray mark makes it swallow the rows that
follow. Here a field is quoted only if its marks are well formed, and it runs over several lines
only if those lines are not records in their own right, or the whole file is flawless CSV.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

from lnrc.reading.formats.encoding import Text
from lnrc.reading.formats.limits import LINE_LENGTH
from lnrc.reading.formats.table import HEAD, Plausible, RawRecord, Table, has_width, usual_width
from lnrc.reading.labels import is_label
from lnrc.reading.names import columns_named
from lnrc.utils.errors import InputError, option

_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_OTHER_SEPARATORS = re.compile(r"(?i)\[sep\]|<sep>|_!_|([|#$@~^:;])\1+|[\x01-\x08\x1f^~¦]")
# Text has spaces and commas of its own, so these must fit better than a tab does.
_HANDICAPS = {"\t": -0.15, ";": 0.01, ",": 0.02, " ": 0.6}
_MOST_LINES_IN_A_RECORD = 1000
_QUOTED_LINES_JUDGED = 20_000


class _Parsed(NamedTuple):
    fields: list[str]
    quoted: list[str]
    bare: list[str]
    is_open: bool
    """Whether some field starts with a mark that the text does not close."""


class _Dialect:
    """Splits text at one separator."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        escaped, padding = re.escape(separator), "" if separator == " " else " *+"
        end = rf"{padding}(?={escaped}|\Z)"
        doubled, backslashed = r'(?:[^"]++|"")*+', r'(?:[^"\\]++|\\.)*+'
        self._quoted = re.compile(rf'(?s){padding}"(?:({doubled})"{end}|({backslashed})"{end})')
        self._open = re.compile(rf'{padding}"{doubled}\Z')

    def split(self, line: str) -> list[str]:
        """Split a line, taking every quotation mark as text."""
        return [field.strip() for field in line.split(self.separator)]

    def parse(self, text: str) -> _Parsed:
        """Unquote each field that is well formed, and take any other as it stands."""
        fields, is_open, start = [], False, 0
        quoted, bare = list[str](), list[str]()
        while start <= len(text):
            is_open = is_open or bool(self._open.match(text, start))
            if match := self._quoted.match(text, start):
                end = match.end()
                doubled = match[1] is not None
                field = match[1].replace('""', '"') if doubled else match[2].replace('\\"', '"')
            else:
                end = text.find(self.separator, start)
                end = len(text) if end < 0 else end
                field = text[start:end]
            fields.append(field.strip())
            (quoted if match else bare).append(fields[-1])
            start = end + len(self.separator)
        return _Parsed(fields, quoted, bare, is_open)


class _Reader:
    """Reads the records of a file whose separator and width are known."""

    def __init__(self, dialect: _Dialect, width: int, lines: Callable[[], Iterable[str]]) -> None:
        self._dialect, self._width = dialect, width
        self._marks_are_text = self._judge_marks(lines())
        self._is_flawless = cache(lambda: self._check_flawless(lines()))

    def records(self, lines: Iterable[str], plausible: Plausible) -> Iterator[RawRecord]:
        """Yield a record for each line that is not empty, or for each run of quoted lines."""
        source, ahead, number = iter(lines), deque[str](), 0
        while (line := ahead.popleft() if ahead else next(source, None)) is not None:
            number += 1
            fields, taken = self._dialect.split(line), 0
            if '"' in line:
                fields, taken = self._joined(line, ahead, source, plausible) or (self._one(line), 0)
            if any(fields):
                yield RawRecord(number, fields)
            number += taken
            for _ in range(taken):
                ahead.popleft()

    def _one(self, line: str) -> list[str]:
        parsed, plain = self._dialect.parse(line), self._dialect.split(line)
        escapes = any('"' in field for field in parsed.quoted)
        if escapes and has_width(parsed.fields, self._width):
            return parsed.fields
        return plain if self._marks_are_text and has_width(plain, self._width) else parsed.fields

    def _joined(
        self, first: str, ahead: deque[str], source: Iterator[str], plausible: Plausible
    ) -> tuple[list[str], int] | None:
        """Follow an open quotation to its end. Returns the fields and the further lines taken."""

        def stands_alone(line: str) -> bool:
            fits = has_width(fields := self._one(line), self._width) and plausible(fields)
            return fits and (any(map(is_label, fields)) or not self._is_flawless())

        if not self._dialect.parse(first).is_open:
            return None
        text = first
        for index in range(_MOST_LINES_IN_A_RECORD):
            if index == len(ahead):
                ahead.extend(islice(source, 1))
            if index == len(ahead) or len(text) > LINE_LENGTH:
                break
            line = ahead[index]
            text += "\n" + line
            if '"' in line and not (parsed := self._dialect.parse(text)).is_open:
                breaks = any("\n" in field for field in parsed.bare)
                whole = not breaks and has_width(parsed.fields, self._width)
                if whole and not (stands_alone(first) and stands_alone(line)):
                    return parsed.fields, index + 1
                break
            if '"' not in line and stands_alone(line) and not self._is_flawless():
                break
        return None

    def _check_flawless(self, lines: Iterable[str]) -> bool:
        """Whether the whole file is strict CSV. A TSV never counts, as its text is often bare."""
        if (separator := self._dialect.separator) not in (",", ";"):
            return False
        try:
            rows = csv.reader(lines, delimiter=separator, strict=True)
            return all(len(row) == self._width for row in rows if row)
        except csv.Error:
            return False

    def _judge_marks(self, lines: Iterable[str]) -> bool:
        """Decide whether the marks of `"Hello"` belong to the text, by the habits of the file."""
        as_text = as_quoting = 0
        needing_quotes = self._dialect.separator, '"', ","
        marked = islice((line for line in lines if '"' in line), _QUOTED_LINES_JUDGED)
        for line in marked:
            parsed = self._dialect.parse(line)
            if parsed.is_open:
                # The lines that follow may be the rest of this one, and then prove nothing.
                next((later for later in marked if later.count('"') % 2), None)
            elif has_width(parsed.fields, self._width):
                quoted = parsed.quoted
                as_quoting += len(quoted) > 1 or any(m in f for f in quoted for m in needing_quotes)
                as_text += any('"' in field for field in parsed.bare)
        if not as_text and not as_quoting:
            return self._dialect.separator not in ",; "
        return as_text > as_quoting


def separated_table(text: Text, separator: str | None) -> Table:
    """Find the separator, unless it is given, and read by it."""
    head = [line for line in islice(text.lines(), 20 * HEAD) if line.strip()][:HEAD]
    if not head:
        raise InputError("It is empty.")
    separators = [separator] if separator else _candidates(head)
    if not (guesses := [guess for each in separators for guess in _guesses(each, head)]):
        raise InputError(
            f"Its lines do not split into columns: the first is {head[0][:80]!r}. "
            f"Each pair needs two texts. Set {option('separator')}."
        )
    best = max(guesses, key=lambda guess: (guess.evidence, -guess.width))
    reader = _Reader(best.dialect, best.width, text.lines)
    name = _NAMES.get(best.dialect.separator, repr(best.dialect.separator))
    return Table(
        f"{text.encoding} text separated by {name}",
        lambda plausible: reader.records(text.lines(), plausible),
    )


def single_column(text: Text) -> Callable[[Plausible], Iterator[RawRecord]]:
    """Read a CSV file of one column. Its texts may be quoted, and need not be for a comma."""
    with suppress(csv.Error):
        rows = csv.reader((f"{line}\n" for line in text.lines()), strict=True)
        records = [RawRecord(rows.line_num, [",".join(row).strip()]) for row in rows if any(row)]
        return lambda _: iter(records)
    # A stray quotation mark must not swallow the lines below it.
    reader = _Reader(_Dialect("\x1f"), 1, text.lines)
    return lambda _: reader.records(text.lines(), lambda fields: True)


class _Guess(NamedTuple):
    dialect: _Dialect
    width: int
    evidence: float


def _candidates(head: list[str]) -> list[str]:
    """List separators, those first that are least likely to occur in text by chance."""
    others = Counter(match[0] for line in head for match in _OTHER_SEPARATORS.finditer(line))
    common = [other for other, count in others.most_common(2) if 2 * count >= len(head)]
    return ["\t", *common, "|", ";", ",", " "]


def _guesses(separator: str, head: list[str]) -> Iterator[_Guess]:
    """Score a separator's widths by the share of lines cut alike, and by whether labels appear."""
    dialect = _Dialect(separator)
    # Either way of taking the marks can distort the width, so each gets to propose one.
    by_line = [dialect.parse(line).fields for line in head]
    widths = {usual_width(row for row in by_line if len(row) > 1), len(by_line[0])}
    if len(separator) == 1:
        with suppress(csv.Error, ValueError):
            widths.add(usual_width(csv.reader(head, delimiter=separator, skipinitialspace=True)))
    for width in widths - {0, 1}:
        reader = _Reader(dialect, width, lambda: head)
        records = [record.fields for record in reader.records(head, lambda fields: False)]
        fitting = [fields for fields in records if has_width(fields, width)]
        share = len(fitting) / max(1, len(records))
        if share > 0.2 and (separator != " " or all('"' in line for line in head[:2])):
            columns = zip(*(fields[:width] for fields in fitting), strict=True)
            labelled = any(2 * sum(map(is_label, column)) > len(column) for column in columns)
            # A list of votes in a cell would also give columns of labels, but no header for them.
            named = any(columns_named(row, "label", "votes") for row in fitting[:5])
            evidence = share + (0.32 if named else 0.3 * labelled) + 0.05 * (width > 2)
            yield _Guess(dialect, width, evidence - _HANDICAPS.get(separator, 0))
