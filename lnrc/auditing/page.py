"""The audit's page: one offline file in which the most suspect pairs are reviewed."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from lnrc.auditing.review import COLUMN
from lnrc.text.tokens import CHARACTER
from lnrc.utils import atomic
from lnrc.utils.digests import digest, digest_file
from lnrc.utils.spreadsheet import csv_line

_FEWEST_ROWS, _MOST_ROWS, _LONGEST_TEXT = 200, 2000, 10_000
_DOWNLOADED = ["row", "text_a", "text_b", "given_label", "predicted_label"]
_WORD = re.compile(rf"({CHARACTER.pattern}|(?:(?!{CHARACTER.pattern})[^\s!-/:-@\[-`{{-~])+)")
_OWN_START = rb'<!doctype html>\s*<html lang="en">.{,2000}<title>Audit of '


def page_beside(table_file: Path) -> Path:
    """Choose where the page goes, which is never over a file that is not an audit's page."""
    path = table_file.with_suffix(".html")
    while path.exists() and not atomic.starts_with(path, _OWN_START):
        path = path.with_suffix(".audit.html")
    return path


def may_have_notes(table_file: Path) -> bool:
    """Whether a reviewer may have written in an audit's table, beside the input's other columns.

    A page holds the hash of its table, unless that had notes from the start.
    """
    return not atomic.starts_with(page_beside(table_file), b".*" + digest_file(table_file).encode())


def render_page(table: pd.DataFrame, table_file: Path, has_notes: bool, **facts: Any) -> str:
    """Show the flagged pairs, within limits, and any that are reviewed already."""
    count = min(max(_FEWEST_ROWS, int(table.is_label_issue.sum())), _MOST_ROWS)
    table = table.reset_index(drop=True)
    shown = table[(table.index < count) | table[COLUMN].notna()]
    shown = shown.assign(**{side: shown[side].str[:_LONGEST_TEXT] for side in ("text_a", "text_b")})
    rows = [_row(pair) for pair in shown.to_dict("records")]
    loader = PackageLoader("lnrc.auditing", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    content = table.sort_values(_DOWNLOADED[:4])[_DOWNLOADED[:4]]
    return environment.get_template("page.html.jinja").render(
        rows=rows,
        header=",".join([*_DOWNLOADED, COLUMN]),
        table_file=table_file,
        table_digest="" if has_notes else digest_file(table_file),
        input_digest=digest(content.to_numpy().tolist()),
        **facts,
    )


def _row(pair: dict[Any, Any]) -> dict[str, Any]:
    first, second = pair["text_a"], pair["text_b"]
    return pair | {
        "texts": [_marked(first, second), _marked(second, first)],
        "key": digest([pair[name] for name in _DOWNLOADED[:4]]),
        "line": csv_line(pair[name] for name in _DOWNLOADED),
        "verdict": "" if pd.isna(pair[COLUMN]) else pair[COLUMN],
    }


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    """Cut a text into pieces, and say of each whether it is a word that the other text lacks."""
    known = set(_WORD.findall(other.casefold()))
    pieces = enumerate(_WORD.split(text))
    return [(piece, n % 2 == 1 and piece.casefold() not in known) for n, piece in pieces if piece]
