"""What `match` finds, as tables with the columns of the user's lists."""

import numpy as np
import pandas as pd

from lnrc.reading.lists import TextList
from lnrc.reading.names import made_distinct
from lnrc.utils.arrays import Indices


def pair_table(a: TextList, b: TextList | None, found: pd.DataFrame) -> pd.DataFrame:
    """Put each text's columns in the place of its number, `a` or `b`. A `b` of -1 gets none."""
    first, second = a.columns.loc[found.a], (b or a).columns
    if (found.b < 0).any():
        # Whole numbers must stay whole beside missing ones.
        second = second.astype(dict.fromkeys(second.select_dtypes("integer"), "Int64"))
    second = second.reindex(found.b)
    parts = found.drop(columns=["a", "b"]), first.add_suffix("_a"), second.add_suffix("_b")
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    usual = [f"{name}_{side}" for name in ("row", "id", "text") for side in "ab"]
    return table[[*dict.fromkeys([*(name for name in usual if name in table), *table])]]


def with_unmatched(asked: TextList, found: pd.DataFrame) -> pd.DataFrame:
    """Give each asked record that has no match a `b` of -1, and put all in the table's order."""
    every = pd.DataFrame({"a": asked.columns.index})
    return every.merge(found, how="left").fillna({"b": -1}).astype({"b": int})


def with_groups(found: pd.DataFrame, group: Indices) -> pd.DataFrame:
    """Sort pairs by their group. A pair whose texts are in two groups has none, and comes last."""
    own, other = _numbered(group)[found[["a", "b"]].to_numpy().T]
    table = found.assign(group=pd.Series(own, found.index, "Int64").where(own == other))
    by = ["group", "probability", "a", "b"]
    return table.sort_values(by, ascending=[True, False, True, True])


def grouped_list(listed: TextList, found: pd.DataFrame, group: Indices) -> pd.DataFrame:
    """Return a list's whole table with `group`, and `keep` for each group's best-matched text."""
    table, rows = listed.table.copy(), listed.columns.row.sort_index().to_numpy()[: len(group)]
    # A record with no text is a group by itself.
    every, strength = len(group) + np.arange(len(table)), np.zeros(len(table))
    every[rows], within = _numbered(group) - 1, found[group[found.a] == group[found.b]]
    for side in (within.a, within.b):
        np.add.at(strength, rows[side], within.probability)
    best = pd.Series(strength).groupby(every).transform("idxmax")
    if clashes := [name for name in table if str(name).lower() in ("group", "keep")]:
        names = made_distinct(map(str, clashes), "input_", [*map(str, table)])
        table = table.rename(columns=dict(zip(clashes, names, strict=True)))
    group = np.unique(every, return_inverse=True)[1] + 1
    return table.assign(group=group, keep=best.to_numpy() == np.arange(len(table)))


def _numbered(group: Indices) -> Indices:
    """Number the groups from 1 by their first texts: those with duplicates, and then all others."""
    by_first = pd.factorize(group)[0]
    is_alone = np.bincount(by_first)[by_first] == 1
    return np.unique(by_first + len(group) * is_alone, return_inverse=True)[1] + 1
