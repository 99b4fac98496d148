"""Which pairs train, validate and test. No pair is in two splits, in either order.

Pairs are given as the numbers of their two sentences. `identities` gives one number to sentences
that differ only in letter case or spacing. The seed of a run plays no part.
"""

import logging
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lnrc.config.dataset import Dataset
from lnrc.corpus.copies import distinct_pairs, first_copies, is_shared
from lnrc.corpus.corpus import Split
from lnrc.corpus.groups import hold_out_groups
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import shuffled
from lnrc.utils.errors import InputError

SPLITS = ("train", "dev", "test")
_MOST_HELD_OUT = 10_000
_FEWEST_PAIRS = 10
_log = logging.getLogger(__name__)


class SplitRows(NamedTuple):
    """A split's file, its rows there, and how many it has lost for being in a later split too."""

    file: str
    rows: Indices
    left_out: int


def choose_rows(
    dataset: Dataset,
    files: dict[str, Split],
    identities: Indices,
    by_query: bool = False,
    for_shipping: bool = False,
) -> dict[str, SplitRows]:
    """Choose the rows of test, then of dev, and then of train.

    A split with no file is held out of train: a tenth, and 10,000 pairs at most. Subsets are
    nested, and leave dev and test as they are. With `by_query`, a held-out pair takes along all
    that have its first text. `for_shipping` holds out no test, and a tenth of each class as dev.
    """
    left = {
        name: shuffled(len(pairs), "split", name, dataset.split_seed)
        for name, pairs in files.items()
    }
    tenth = min(_MOST_HELD_OUT, max(1, len(files["train"]) // 10))
    ignores_copies = dataset.split_by == "row" or dataset.swap_before_split
    # Whole groups come out of one file with no loss. Another file's sentences must be sought.
    by_sentence = dataset.split_by == "question" and len(files) > 1
    chosen, held, lost = {}, np.empty((0, 2), np.int64), dict.fromkeys(files, 0)
    for split in reversed(SPLITS):
        for name in () if ignores_copies else {split, "train"} & files.keys():
            own = identities[files[name].pairs[left[name]]]
            shared = np.isin(own, held).any(axis=1) if by_sentence else is_shared(own, held)
            left[name], lost[name] = left[name][~shared], lost[name] + int(shared.sum())
        # A dev file that is all in test counts as none.
        file = split if split in files and len(left[split]) else "train"
        if for_shipping and split == "test" != file:
            continue
        pairs, rows = files[file].pairs, np.sort(left[file]) if for_shipping else left[file]
        asked = getattr(dataset, f"{split}_size") or (len(rows) if file == split else tenth)
        wanted = max(1, round(asked * len(pairs))) if asked < 1 else asked
        _check_enough(split, wanted, len(rows), lost[file])
        taken = np.arange(len(rows)) < wanted
        if file != split and for_shipping:
            taken = _tenth_of_each_class(files[file].take(rows), identities, by_query)
        elif file != split and (named := files[file].group) is not None:
            taken = _whole_queries(named[rows], wanted)
        elif file != split and dataset.split_by == "question":
            taken = _whole_groups(pairs[rows], identities, wanted, dataset.split_seed)
        elif file != split and by_query:
            taken = _whole_queries(pairs[rows, 0], wanted)
        elif file != split and not ignores_copies:
            taken = _with_copies(rows, first_copies(identities[pairs]), wanted)
        chosen[split] = SplitRows(file, np.sort(rows[taken]), lost.get(split, 0))
        left[file], held = rows[~taken], np.concatenate([held, identities[pairs[rows[taken]]]])
    return chosen


def _tenth_of_each_class(whole: Split, identities: Indices, by_query: bool) -> NDArray[np.bool_]:
    """Mark a tenth of each class's distinct pairs, with all their copies, and 10,000 at most."""
    pair = distinct_pairs(whole.pairs, identities)
    if (count := int(pair.max()) + 1) < _FEWEST_PAIRS:
        raise InputError(f"Training needs {_FEWEST_PAIRS} distinct pairs, and there are {count}.")
    if whole.group is not None:
        group = np.unique(whole.group, return_inverse=True)[1]
        marked = hold_out_groups(group, whole.labels, min(0.1, _MOST_HELD_OUT / len(whole)))
        if marked is not None:
            return marked
        _log.warning("No whole groups hold both classes, so dev shares sentences with train.")
    if by_query:
        queries = whole.pairs[:, 0]
        if len(np.unique(queries)) < 2:
            raise InputError("All pairs have one query, so none can be held out. Give --dev.")
        order = shuffled(len(whole), "dev")
        chosen = _whole_queries(queries[order], min(_MOST_HELD_OUT, len(whole) // 10))
        return chosen[np.argsort(order)]
    label, held = np.zeros(count, np.int8), np.zeros(count, bool)
    label[pair] = whole.labels
    order, share = shuffled(count, "dev"), min(0.1, _MOST_HELD_OUT / count)
    for own in (order[label[order] == each] for each in (0, 1)):
        held[own[: max(round(share * len(own)), len(own) > 1)]] = True
    return held[pair]


def _check_enough(split: str, wanted: int, available: int, lost: int) -> None:
    if lost and not available:
        raise InputError(
            "Every training pair is also in dev or test, so none is left. Give files with "
            "different pairs, or give train alone, and pairs are held out of it."
        )
    if not available:
        raise InputError(
            f"No pair is left for {split}. Give more pairs, or lower dev_size and test_size."
        )
    if wanted > available + lost:
        raise InputError(
            f"{split}_size is {wanted:,}, but only {available:,} pairs are available. "
            f"Lower {split}_size."
        )


def _with_copies(rows: Indices, first_copy: Indices, wanted: int) -> NDArray[np.bool_]:
    """Take pairs with all their copies, in the order of `rows`, until `wanted` rows are taken."""
    sizes, firsts = np.bincount(first_copy), rows[first_copy[rows] == rows]
    # A pair with more copies than are wanted would be the whole split.
    firsts = firsts[np.argsort(sizes[firsts] > wanted, kind="stable")]
    count = np.searchsorted(np.cumsum(sizes[firsts]), wanted) + 1
    return np.isin(first_copy[rows], firsts[:count])


def _whole_queries(queries: Indices, wanted: int) -> NDArray[np.bool_]:
    """Take queries in the order of their first pairs, until they have `wanted` pairs or more.

    One that has most of the pairs comes last, so that it is left to train on.
    """
    distinct, first, sizes = np.unique(queries, return_index=True, return_counts=True)
    order = np.lexsort([first, sizes > max(wanted, len(queries) / 2)])
    count = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
    return np.isin(queries, distinct[order[:count]])


def _whole_groups(pairs: Indices, identities: Indices, wanted: int, seed: int) -> NDArray[np.bool_]:
    """Choose up to `wanted` pairs, such that no other pair shares a sentence with them."""
    count = int(pairs.max()) + 1
    to_copies = np.column_stack([pairs[:, 0], pairs[first_copies(identities[pairs]), 0]])
    ends = np.concatenate([pairs, to_copies]).T
    links = coo_array((np.ones(ends.shape[1], bool), ends), shape=(count, count))
    _, group = np.unique(
        connected_components(links, directed=False)[1][pairs[:, 0]], return_inverse=True
    )
    sizes = np.bincount(group)
    taken, room = np.zeros(len(sizes), bool), wanted
    for candidate in shuffled(len(sizes), "groups", seed):
        if sizes[candidate] <= room:
            taken[candidate], room = True, room - sizes[candidate]
    if room > wanted / 2:
        raise InputError(
            f"Shared questions link {sizes.max():,} of the pairs into one group, so only "
            f"{wanted - room:,} of {wanted:,} can be held out. Set split_by: pair."
        )
    return taken[group]
