"""Which pairs stay together when some are held out, so that held-out pairs have new sentences.

A model that has seen a sentence, or its topic, scores its other pairs too well.
"""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lnrc.corpus.copies import first_copies
from lnrc.utils.arrays import Indices, Labels
from lnrc.utils.digests import shuffled

# A larger share of the pairs cannot be held out, or left out of a fold's training, as a whole.
_LARGEST_LINKED, LARGEST = 0.2, 0.6
# A larger group leaves too few other pairs to hold out.
_LARGEST_KEPT = 0.95

_log = logging.getLogger(__name__)


def linked(*numbers: Indices) -> Indices:
    """Number the rows so that any two with a value in common, within one array, get the same."""
    rows = np.arange(len(numbers[0]))
    ends = []
    for each in numbers:
        values = each.reshape(len(rows), -1)
        first, inverse = np.unique(values, return_index=True, return_inverse=True)[1:]
        ends.append([np.repeat(rows, values.shape[1]), first[inverse.ravel()] // values.shape[1]])
    starts, stops = np.concatenate(ends, axis=1)
    graph = coo_array((np.ones(len(starts), bool), (starts, stops)), (len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1])


def group_pairs(pairs: Indices, named: Sequence[str] = ()) -> Indices | None:
    """Number each pair's group, or return None if no two distinct pairs belong together.

    Pairs belong together if shared sentences link them, or if they have one `named` group, such as
    a topic. A group that is too large falls back on a weaker link: the name alone, the sentences
    alone, a pair's commoner sentence, and at last the pair and its copies.
    """
    copies, counts = first_copies(pairs), np.bincount(pairs.ravel())
    in_order = np.sort(pairs, axis=1)
    commoner = in_order[np.arange(len(pairs)), counts[in_order].argmax(axis=1)]
    levels = [(linked(pairs), _LARGEST_LINKED), (commoner, _LARGEST_LINKED)]
    if len(named):
        folded = np.array([name.casefold() for name in named], object)
        # A pair with no name is in no group.
        names = np.where(folded == "", -1 - copies, pd.factorize(folded)[0])
        by_name = linked(names, pairs), linked(names, copies)
        levels = [(by_name[0], _LARGEST_LINKED), (by_name[1], _LARGEST_KEPT), *levels]
        if np.bincount(by_name[1]).max() > _LARGEST_KEPT * len(pairs):
            _log.warning("One group has nearly all pairs, so held-out pairs are from it too.")
    group, is_open = copies.copy(), np.ones(len(pairs), bool)
    for number, (level, largest) in enumerate(levels, 1):
        fits = is_open & (np.bincount(level)[level] <= largest * len(pairs))
        group[fits], is_open = (level + number * (len(counts) + len(pairs)))[fits], is_open & ~fits
    group = linked(group, copies)
    return None if group.max() + 1 == len(np.unique(copies)) else group


def hold_out_groups(
    group: Indices, labels: Labels, share: float, purpose: Sequence[object], most: float = LARGEST
) -> NDArray[np.bool_] | None:
    """Mark whole groups that make up about a share of each class, or return None if none do.

    `purpose` seeds the choice. Large groups may overshoot the share, up to the share `most`.
    """
    group = np.unique(group, return_inverse=True)[1]
    counts = np.bincount(2 * group + labels, minlength=2 * group.max() + 2).reshape(-1, 2)
    whole, taken = counts.sum(0), np.zeros(len(counts), bool)
    wanted, held = np.maximum(whole > 1, np.round(share * whole)), np.zeros(2)
    order = shuffled(len(counts), *purpose)
    for each in order:
        if (held == wanted).all():
            return taken[group]
        if (held + counts[each] <= wanted).all():
            taken[each], held = True, held + counts[each]
    # Where groups are large, the smallest that brings a missing class is taken all the same.
    for each in order[np.argsort(counts[order].sum(1), kind="stable")]:
        is_needed = ((held < wanted / 2) & (counts[each] > 0)).any() and not taken[each]
        if is_needed and (held + counts[each] <= most * whole).all():
            taken[each], held = True, held + counts[each]
    return taken[group] if (held >= wanted / 2).all() else None


def fold_groups(group: Indices, pairs: Indices, folds: int) -> Indices:
    """Assign each row a fold, with whole groups in each, and the folds as even as they allow.

    A group that would leave its fold too little to train on is split by its sentences.
    """
    if (is_large := np.bincount(group)[group] > LARGEST * len(group)).any():
        parts = group_pairs(pairs)
        parts = first_copies(pairs) if parts is None else parts
        group = np.where(is_large, group.max() + 1 + parts, group)
    sizes, filled = np.bincount(group), [0] * folds
    order, fold = shuffled(len(sizes), "folds"), np.zeros(len(sizes), np.int64)
    for each in order[np.argsort(-sizes[order], kind="stable")].tolist():
        fold[each] = emptiest = filled.index(min(filled))
        filled[emptiest] += sizes[each]
    return fold[group]
