"""Two records side by side, as in `left_title, left_price, right_title, right_price`.

All the fields of a side make its text, but for ids. Beside a whole sentence, short fields are
taken for facts about it, such as its language. `text_columns` can join any fields with +.
"""

import re

from lnrc.config.dataset import ReadOptions
from lnrc.reading import names
from lnrc.reading.columns import UnknownColumnError
from lnrc.reading.formats.nested import column_names, flatten
from lnrc.reading.layouts.records import ExtractedPairs, Records
from lnrc.reading.values import is_coded, is_prose, mostly

_SURE_SIDES = ("left", "right"), ("ltable", "rtable"), ("l", "r")
_OTHER_SIDES = ("1", "2"), ("a", "b"), ("x", "y"), ("first", "second")
_NOT_CONTENT = re.compile(
    r"(?i)(.*[\W_]|[a-z]|uu)?(id|idx|index)|(annotator|rater|judge|worker|vote).*"
)
_OWNER = r"(?:data\.|fields\.)?(?:record|table|item|entity|product)?[\W_]*"
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")

Sides = tuple[list[str], list[str]]


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for two or more fields that both sides have, or for a + in `text_columns`.

    Each side's text is added to the records, under its fields' names joined by +.
    """
    head = [flatten(row) for row in records.head[:200]]
    if _sides(head, column_names(head), records.options) is None:
        return None
    rows = [*map(flatten, records.rows)]
    if (sides := _sides(head, column_names(rows), records.options)) is None:
        return None
    first, second = ("+".join(side) if len(side) > 1 else f"{side[0]}+" for side in sides)
    joined = []
    for record, row in zip(records.all, rows, strict=True):
        left, right = (" ".join(filter(None, map(row.get, side))) for side in sides)
        joined.append(record._replace(values=row | {first: left, second: right}))
    return ExtractedPairs(joined, texts=(first, second), keeps_records=True)


def _sides(rows: list[dict[str, str]], columns: list[str], options: ReadOptions) -> Sides | None:
    if options.text_columns:
        return _as_told(options.text_columns, columns)
    told = {names.normalise(name or "") for name in (options.label_column, options.id_column)}
    free = [name for name in columns if names.normalise(name) not in told]
    sentences = {columns[i] for *both, usual in names.text_couples(columns) if usual for i in both}
    for marks in (*_SURE_SIDES, *_OTHER_SIDES):
        left, right = (_fields(free, mark) for mark in marks)
        shared = [stem for stem in left if stem in right]
        # A field that one side lacks counts only where its name leaves no doubt.
        stems = dict.fromkeys([*shared, *left, *right] if marks in _SURE_SIDES else shared)
        first, second = ([side[stem] for stem in stems if stem in side] for side in (left, right))
        rest = [stem for stem in shared if not names.columns_named([stem], "sentence")]
        values = {stem: [row.get(left[stem], "") for row in rows] for stem in shared}
        has_more = marks in _SURE_SIDES and any(mostly(values[stem], is_prose) for stem in rest)
        is_record = rest == shared or has_more
        has_words = not all(mostly(own, is_coded) for own in values.values())
        if len(shared) > 1 and is_record and has_words and sentences <= {*first, *second}:
            return first, second
    return None


def _fields(columns: list[str], mark: str) -> dict[str, str]:
    """Find the columns of one side, by their names without its mark."""
    gap = r"[\W_]*" if mark.isdigit() else r"[\W_]+"
    marked = re.compile(rf"(?i){_OWNER}{mark}{gap}(.+)|(.+?){gap}{mark}")
    found = {}
    for name in columns:
        if match := marked.fullmatch(_CAMEL_CASE.sub("_", name)):
            stem = (match[1] or match[2]).lower()
            is_label = names.columns_named([stem], "label")
            if not (is_label or _NOT_CONTENT.fullmatch(names.leaf(stem))):
                found[stem] = name
    return found


def _as_told(wanted: tuple[str, str], columns: list[str]) -> Sides | None:
    spelt = {names.normalise(spell(name)): name for spell in (names.leaf, str) for name in columns}
    if not any("+" in name and names.normalise(name) not in spelt for name in wanted):
        return None

    def column(name: str) -> str:
        if names.normalise(name) not in spelt:
            raise UnknownColumnError("text_columns", name, columns)
        return spelt[names.normalise(name)]

    first, second = ([*map(column, side.split("+"))] for side in wanted)
    return first, second
