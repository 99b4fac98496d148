"""Which row of a table, if any, names its columns."""

import re
from statistics import median

from lnrc.config.dataset import ReadOptions
from lnrc.reading import names
from lnrc.reading.formats.table import RawRecord, has_width, usual_width
from lnrc.reading.labels import is_label
from lnrc.reading.values import is_coded, is_number, is_prose, mostly

_MOST_TITLE_ROWS = 30
_NAME = re.compile(r"#?[^\W\d]\w{0,24}(?:[ .:-]+\w{1,15}){0,2}|")


def find_header(head: list[RawRecord], options: ReadOptions) -> RawRecord | None:
    """Find a row with known names, or else judge the first full row against those below it."""
    if options.header is False:
        return None
    wanted = [*(options.text_columns or ()), options.label_column or "", options.id_column or ""]
    named = {names.normalise(name) for name in wanted if name and not name.isdigit()}
    top, width = head[:_MOST_TITLE_ROWS], usual_width(record.fields for record in head)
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


def header_names(header: list[str], rows: list[list[str]]) -> list[str]:
    """Give a name, which may be empty, to each column of the rows below a header."""
    width = usual_width(rows)
    filled = usual_width([header])
    # R writes no name above its row names.
    if width == len(header) + 1 and mostly([row[0] for row in rows], str.isdigit):
        firsts = [row[0] for row in rows]
        if len(set(firsts)) == len(firsts) and not names.id_columns(header[:1]):
            return ["", *header]
    return header[: max(filled, min(width, len(header)))]


def _differs(fields: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds what could be names, above values of another kind."""
    columns = [(name, values) for name, *values in zip(fields, *below, strict=False) if name]
    if names.are_numbered(fields) and any(mostly(values, is_prose) for _, values in columns):
        return True
    if any(_is_own_label(*column) for column in columns) and not names.text_couples(fields):
        return False
    if len(columns) == 2 and not any(mostly(values, is_coded) for _, values in columns):
        # Above nothing but two texts, a row is a pair unless its words say otherwise.
        named = [names.looks_like_name(name) or names.mentions_text(name) for name, _ in columns]
        is_short = all(_NAME.fullmatch(field) for field in fields)
        return is_short and (all(named) or bool(names.text_couples(fields)))
    if names.label_columns(fields)[0] and not all(map(is_label, filter(None, fields))):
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
    return over_codes or over_texts or (short and any(map(names.mentions_text, fields)))


def _is_own_label(field: str, below: list[str]) -> bool:
    """Tell a row's label from a name such as "duplicate" or "positive", by the values below."""
    if not is_label(field):
        return False
    if is_number(field) or len(below) < 2 or field.lower() in map(str.lower, below):
        return True
    is_name = any(names.label_columns([field]))
    return mostly(below, is_label) and not mostly(below, is_number) and not is_name
