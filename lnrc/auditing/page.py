"""The audit's page: one offline file in which the most suspect pairs are reviewed."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from lnrc.auditing.label_scores import NO_REASON
from lnrc.auditing.pair_keys import KEY
from lnrc.auditing.review import COLUMN, OF_VOTES, SETTLED, TAKEN_BACK
from lnrc.text.tokens import CHARACTER
from lnrc.utils import atomic
from lnrc.utils.digests import digest_file
from lnrc.utils.spreadsheet import csv_line

_MOST_ROWS, _LONGEST_TEXT = 2000, 10_000
_DOWNLOADED = [
    "text_a", "text_b", "given_label", "predicted_label", "reason", "review_order", "review_weight",
]  # fmt: skip
_EXPLAINED = {
    "contradictory repeat": "The same pair has the other label elsewhere in the file.",
    "broken triangle": "Both texts are paired with a third, and those labels imply the other one.",
    "training dynamics": "A network disagreed with this label while it trained on it.",
    "cross-fitted model": "A model of the words, which has not seen this pair, disagrees.",
    "sentence encoder": "The pretrained encoder disagrees.",
    "given probabilities": "Your own model disagrees.",
    "other votes": "Some annotators chose the other label.",
    NO_REASON: "Nothing speaks against this label.",
    SETTLED: "A reviewer has judged this pair.",
}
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
    """Show the start of the order of review, the most suspect pairs, and all that are reviewed."""
    table = table.reset_index(drop=True)
    is_early = (table.review_order <= _MOST_ROWS) | (table.index < _MOST_ROWS)
    shown = table[is_early | table[COLUMN].notna()].sort_values("review_order")
    pairs: dict[str, dict[str, Any]] = {}
    for pair in map(_pair, shown.to_dict("records")):
        first = pairs.setdefault(pair["key"], pair)
        first["filed"] = first["filed"] or pair["filed"]
    loader = PackageLoader("lnrc.auditing", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    data = {
        "pairs": [*pairs.values()],
        "input": facts["name"],
        "table": table_file.name,
        "header": ",".join(["row", *_DOWNLOADED, COLUMN]),
        "download": f"{table_file.stem}-corrections.csv",
        "takenBack": TAKEN_BACK,
        "explained": _EXPLAINED,
    }
    table_digest = "" if has_notes else digest_file(table_file)
    return environment.get_template("page.html.jinja").render(
        data=data, table_digest=table_digest, **facts
    )


def _pair(row: dict[Any, Any]) -> dict[str, Any]:
    """Return what `review.js` needs of a row of the table."""
    row |= {side: row[side][:_LONGEST_TEXT] for side in ("text_a", "text_b")}
    first, second = row["text_a"], row["text_b"]
    return {
        "key": row[KEY][1:],
        "row": row["row"],
        "id": str(row.get("id", "")),
        "texts": [_marked(first, second), _marked(second, first)],
        "given": str(row["given_label"]),
        "wrong": round(1 - row["label_quality"], 6),
        "flagged": row["is_label_issue"],
        "reasons": row["reason"].split("; "),
        "votes": [row[name] for name in OF_VOTES[2:] if name in row],
        "cells": csv_line(row[name] for name in _DOWNLOADED),
        "filed": "" if pd.isna(row[COLUMN]) else str(row[COLUMN]),
    }


def _marked(text: str, other: str) -> list[str]:
    """Cut a text into pieces, of which every second is a word that the other text lacks."""
    known, pieces = set(_WORD.findall(other.casefold())), [""]
    for number, piece in enumerate(_WORD.split(text)):
        if number % 2 and piece.casefold() not in known:
            pieces += [piece, ""]
        else:
            pieces[-1] += piece
    return pieces
