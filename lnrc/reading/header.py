"""Which row of a table, if any, names its columns."""

import re
from dataclasses import replace
from statistics import median

from lnrc.config.dataset import ListOptions, ReadOptions
from lnrc.reading import names
from lnrc.reading.formats.plain_lines import PLAIN_LINES
from lnrc.reading.formats.table import RawRecord, Table, has_width, usual_width
from lnrc.reading.labels import is_label
from lnrc.reading.names import ANY_ID, ANY_LABEL, columns_named
from lnrc.reading.values import is_coded, is_number, is_prose, mostly

_MOST_TITLE_ROWS, _MOST_TITLE_ROWS_OF_A_LIST = 30, 5
_NAME = re.compile(r"#?[^\W\d]\w{0,24}(?:[ .:-]+\w{1,15}){0,2}|")
# A usual name for a column, or one that is spelt as no text would be.
_USUAL_WORD = re.compile(
    r"(?i).*(_|\d$)|(left|right|first|second|source|target|original|candidate|reference|anchor|"
    r"positive|negative|input|output|title|name|string|phrase|headline|description|new|old|"
    r"(\w+ )?(entry|answer|response|passage))s?$"
)
# A word such as "Rename" or "Context", which above a single column is its first text.
_ENDS_LIKE_A_NAME = re.compile(
    r"(?i:(?!full|first|last|product|company))[A-Z]?[a-z]+(name|title|text)"
)
_ABOUT_TEXT = re.compile(r"(?i)(.* )?(question|sentence|text|query)|\w{1,3}(句|问|文本)")


def with_header(table: Table, options: ReadOptions) -> Table:
    """Give a table its header, if it has one, and a name for each column, which may be empty."""
    if table.names:
        return table
    header, width = None, usual_width(record.fields for record in table.head)
    if options.header is not False and isinstance(options, ListOptions):
        header = _header_of_list(table, width, options)
    if options.header is not False and header is None and width > 1:
        header = _header_of_pairs(table.head, width, options)
    if header is None:
        return replace(table, names=[""] * width)
    rows = [record.fields for record in table.head if record.line > header.line]
    return replace(table, header=header, names=_names_in(header.fields, rows))


def _header_of_pairs(head: list[RawRecord], width: int, options: ReadOptions) -> RawRecord | None:
    """Find a row with known names, or else judge the first full row against those below it."""
    wanted = [*(options.text_columns or ()), options.label_column or "", options.id_column or ""]
    named = {names.normalise(name) for name in wanted if name and not name.isdigit()}
    top = head[:_MOST_TITLE_ROWS]
    for record in top:
        usual = any(usual for *_, usual in names.text_couples(record.fields))
        labelled = any(is_label(field) for field in record.fields)
        roles = set(map(names.query_role, record.fields))
        of_query = "query" in roles and bool(roles & {"match", "non-match"})
        is_named = named and named <= set(map(names.normalise, record.fields))
        if (usual and not labelled) or of_query or is_named:
            return record
    for index, record in enumerate(top):
        if sum(map(bool, record.fields)) > 1 and has_width(record.fields, width):
            below = [r.fields for r in head[index + 1 :] if has_width(r.fields, width)]
            return record if options.header or _differs(record.fields[:width], below) else None
    return None


def _header_of_list(table: Table, width: int, options: ListOptions) -> RawRecord | None:
    """Find the top row that is most like the names of a list's columns, if any is like them."""
    top = [r for r in table.head[:_MOST_TITLE_ROWS_OF_A_LIST] if has_width(r.fields, width)]
    full = [each for each in top if sum(map(bool, each.fields)) >= min(2, width)]
    given = re.split("[,+]", f"{options.text_column or ''},{options.id_column or ''}")
    wanted = {names.normalise(name) for name in given if name and not name.isdigit()}
    is_plain = table.format.startswith(PLAIN_LINES)

    def likeness(record: RawRecord) -> int:
        filled = [name for name in record.fields if name]
        if wanted & {*map(names.normalise, filled)}:
            return 100
        if any(is_number(name) or len(name.split()) > 3 for name in filled):
            return 0
        if width == 1 and _ENDS_LIKE_A_NAME.fullmatch(filled[0]):
            return 0
        # Plain lines seldom have a header, and "Title" or "Name" may be the first text.
        if is_plain:
            (name,) = filled
            is_surely_one = "_" in name or columns_named(filled, "sentence")
            return int(bool(is_surely_one) and " " not in name and names.names_a_text(name))
        # Two words, such as "Change name", may be a text. They are a name only at a table's top.
        of_two_words = 1 if record is full[0] else 0
        texts = sum(
            of_two_words if " " in name else 2 for name in filter(names.names_a_text, filled)
        )
        return texts + (2 * len(columns_named(filled, *ANY_ID)) if width > 1 else 0)

    best = max(full[:1] if is_plain else full, key=likeness, default=None)
    if best and (options.header or likeness(best)):
        return best
    # "Customer, Complaint" has no usual name, but is single words above a column of phrases.
    if best and width > 1 and all(name.isascii() and name.isalpha() for name in best.fields):
        below = [r.fields for r in table.head if r.line > best.line and has_width(r.fields, width)]
        return best if any(all(map(is_prose, each)) for each in zip(*below, strict=False)) else None
    return None


def _names_in(header: list[str], rows: list[list[str]]) -> list[str]:
    """Give a name, which may be empty, to each column of the rows below a header."""
    width = usual_width(rows)
    filled = usual_width([header])
    # R writes no name above its row names.
    if width == len(header) + 1 and mostly([row[0] for row in rows], str.isdigit):
        firsts = [row[0] for row in rows]
        if len(set(firsts)) == len(firsts) and not columns_named(header[:1], *ANY_ID):
            return ["", *header]
    return header[: max(filled, min(width, len(header)))]


def _differs(fields: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds what could be names, above values of another kind."""
    columns = [(name, values) for name, *values in zip(fields, *below, strict=False) if name]
    # pandas and R make up names such as 0, 1, 2 and V1, V2, V3.
    filled, series = [*filter(None, fields)], (("", 0), ("V", 1), ("X", 1), ("Column", 1))
    made_up = [[f"{stem}{start + n}" for n in range(len(filled))] for stem, start in series]
    if filled in made_up and any(mostly(values, is_prose) for _, values in columns):
        return True
    if any(_is_own_label(*column) for column in columns) and not names.text_couples(fields):
        return False
    if len(columns) == 2 and not any(mostly(values, is_coded) for _, values in columns):
        # Above nothing but two texts, a row is a pair unless its words say otherwise.
        named = [
            _USUAL_WORD.match(n) or _ABOUT_TEXT.fullmatch(n) or columns_named([n], "text")
            for n, _ in columns
        ]
        is_short = all(_NAME.fullmatch(field) for field in fields)
        return is_short and (all(named) or bool(names.text_couples(fields)))
    if columns_named(fields, "label") and not all(map(is_label, filter(None, fields))):
        return True
    if not below or not all(_NAME.fullmatch(field) for field in fields):
        return False
    over_codes = any(
        mostly(values, is_coded) and (is_label(name) or not is_coded(name))
        for name, values in columns
    )
    one_word = all(name.isascii() and " " not in name for name, _ in columns)
    over_texts = one_word and all(mostly(values, is_prose) for _, values in columns)
    short = all(len(name) < median(map(len, values)) for name, values in columns)
    return over_codes or over_texts or (short and any(map(_ABOUT_TEXT.fullmatch, fields)))


def _is_own_label(field: str, below: list[str]) -> bool:
    """Tell a row's label from a name such as "duplicate" or "positive", by the values below."""
    if not is_label(field):
        return False
    if is_number(field) or len(below) < 2 or field.lower() in map(str.lower, below):
        return True
    is_name = columns_named([field], *ANY_LABEL)
    return mostly(below, is_label) and not mostly(below, is_number) and not is_name
