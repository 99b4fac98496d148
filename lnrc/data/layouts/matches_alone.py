"""A query with matches and nothing else, as in `anchor, positive`. It can be scored, not learnt."""

from dataclasses import replace

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts import queries
from lnrc.data.layouts.records import Record, Unfolded, Values, without
from lnrc.data.readers.labels import is_label
from lnrc.data.readers.names import id_columns, label_columns
from lnrc.data.readers.nested import as_text
from lnrc.data.readers.values import most

NAME = "matches alone"


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for a column of matches, and one of texts beside it, with nothing that could label."""
    if options.text_columns or options.label_column:
        return False
    matches = [name for name in queries.candidates(head, 1) if name.lower().startswith("pos")]
    others = [name for name in head[0] if name not in matches]
    return bool(matches) and not any(_may_label(name, head) for name in others)


def unfold(records: list[Record], options: ReadOptions) -> Unfolded:
    """Pair the query with each match, and give no label."""
    pairs = queries.unfold(records, options)
    unlabelled = [without(record, lambda name: name == pairs.label) for record in pairs.records]
    return replace(pairs, records=unlabelled, label=None)


def _may_label(name: str, head: list[Values]) -> bool:
    values = [as_text(row.get(name)) for row in head]
    return any(label_columns([name])) or (most(values, is_label) and not id_columns([name]))
