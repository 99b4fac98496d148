"""The audit's page: one offline file in which the most suspect pairs are reviewed."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from lnrc.auditing.history import HISTORY
from lnrc.auditing.pair_keys import KEY
from lnrc.auditing.review import OWN
from lnrc.text.tokens import CHARACTER
from lnrc.utils import atomic
from lnrc.utils.digests import digest_file

_MOST_PAIRS, _MOST_FLAGGED, _LONGEST_TEXT = 2000, 10_000, 10_000
_OWN_START = rb'<!doctype html>\s*<html lang="en">.{,2000}<title>Audit of '


def page_beside(table_file: Path) -> Path:
    """Choose where the page goes, which is never over a file that is not an audit's page."""
    path = table_file.with_suffix(".html")
    while path.exists() and not atomic.starts_with(path, _OWN_START):
        path = path.with_suffix(".audit.html")
    return path


def may_have_notes(table_file: Path) -> bool:
    """Whether a table may hold notes. Its page has its hash, unless it had notes from the start."""
    return not atomic.starts_with(page_beside(table_file), b".*" + digest_file(table_file).encode())


def render_page(table: pd.DataFrame, table_file: Path, has_notes: bool, **facts: Any) -> str:
    """Show the start of the order of review, the most suspect pairs, and all that are reviewed."""
    rows = table.reset_index(drop=True).reindex(columns=sorted(OWN))
    most = max(_MOST_PAIRS, min(rows.is_label_issue.sum(), _MOST_FLAGGED))
    is_shown = (rows.review_order <= _MOST_PAIRS) | (rows.index < most) | rows[HISTORY].notna()
    # A pair's most suspect row stands for its copies.
    copies = rows[rows[KEY].isin(rows[KEY][is_shown])].groupby(KEY)
    pairs = copies.first().assign(
        rows=copies.row.agg(sorted),
        review_order=copies.review_order.min(),
        flags=copies.is_label_issue.sum(),
        **{side: copies[side].first().str[:_LONGEST_TEXT] for side in ("text_a", "text_b")},
    )
    pairs = pairs.reset_index().sort_values("review_order").dropna(axis=1, how="all")
    data = {
        "pairs": json.loads(pairs.to_json(orient="records")),
        "labels": rows.given_label.astype(str).groupby(rows[KEY]).sum().to_dict(),
        "download": f"{table_file.stem}-corrections.csv",
        "character": CHARACTER.pattern,
    }
    loader = PackageLoader("lnrc.auditing", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    template = environment.get_template("page.html.jinja")
    digest = "" if has_notes else digest_file(table_file)
    return template.render(data=data, table=table_file.name, table_digest=digest, **facts)
