"""Which rows of the train file are held out as dev or test. The seed of a run plays no part.

Pairs are given as the numbers of their two sentences, and `identities` gives one number to the
sentences that must be in one split.
"""

import logging

import numpy as np
from numpy.typing import NDArray

from lnrc.config.dataset import Dataset
from lnrc.corpus.copies import first_copies, shares_sentence
from lnrc.corpus.corpus import Split
from lnrc.corpus.groups import hold_out_groups, linked
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import shuffled
from lnrc.utils.errors import InputError, option

_log = logging.getLogger(__name__)


def hold_out_pairs(
    pool: Split, identities: Indices, wanted: float, name: str, dataset: Dataset
) -> NDArray[np.bool_]:
    """Mark about `wanted` distinct pairs with their copies, and the same share of each class.

    They share no sentence with the others. Where sentences link too many pairs for that, the
    pool's weaker groups stay whole, and failing that only the copies of a pair.
    """
    first, pair = np.unique(first_copies(identities[pool.pairs]), return_inverse=True)
    pool, share = pool.take(first), min(1, wanted / len(first))
    purpose = (name, dataset.split_seed) if dataset.split_seed else (name,)
    sentences, held = identities[pool.pairs], None
    if pool.group is not None and (dataset.split_by != "pair" or dataset.group_column):
        apart = linked(sentences, pool.group)
        held = hold_out_groups(apart, pool.labels, share, purpose, most=2 * share)
        held = hold_out_groups(pool.group, pool.labels, share, purpose) if held is None else held
        if held is None:
            _log.warning("No whole groups hold both classes, so %s splits some.", name)
    if held is None:
        held = hold_out_groups(np.arange(len(pool)), pool.labels, share, purpose)
        assert held is not None
    shared = shares_sentence(sentences[held], sentences[~held]).sum()
    if shared and dataset.split_by is None:
        _log.warning(
            "Sentences link so many pairs that %d %s pairs share one with train. To leave those "
            "training pairs out, set %s to question.", shared, name, option("split_by")
        )  # fmt: skip
    return held[pair]


def hold_out_rows(
    file: Split, rows: Indices, identities: Indices, wanted: int, dataset: Dataset, by_query: bool
) -> NDArray[np.bool_]:
    """Mark the first `wanted` of some shuffled rows, as the papers do, with what must go along.

    Published results and stored sweeps rest on these very rows, so this must not change.
    """
    if file.group is not None and (dataset.raw_rows or dataset.group_column):
        return _whole_queries(file.group[rows], wanted)
    if dataset.split_by == "question":
        return _whole_groups(file.pairs[rows], identities, wanted, dataset.split_seed)
    if by_query:
        return _whole_queries(file.pairs[rows, 0], wanted)
    if dataset.split_by == "row" or dataset.swap_before_split:
        return np.arange(len(rows)) < wanted
    return _with_copies(rows, first_copies(identities[file.pairs]), wanted)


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
    component = linked(pairs, first_copies(identities[pairs]))
    lowest = np.full(len(pairs), pairs.max())
    np.minimum.at(lowest, component, pairs.min(axis=1))
    group = np.unique(lowest[component], return_inverse=True)[1]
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
