"""Which pairs train, validate and test. Labels and the seed of a run play no part."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lnrc.config.dataset import Dataset
from lnrc.data.corpus import Split
from lnrc.data.quality import distinct_pairs
from lnrc.utils.arrays import Indices
from lnrc.utils.errors import InputError
from lnrc.utils.seeds import shuffled

SPLITS = ("train", "dev", "test")
_MOST_HELD_OUT = 10_000
_FEWEST_PAIRS = 10


def choose_rows(
    dataset: Dataset, files: dict[str, Indices], by_query: bool = False
) -> dict[str, tuple[str, Indices]]:
    """Return, for each split, the file that it is drawn from and its rows in that file.

    A split with no file is held out of train: a tenth, and 10,000 pairs at most. Subsets are
    nested, and leave dev and test as they are. With `by_query`, a held-out pair takes along all
    that have its first text.
    """
    left = {
        name: shuffled(len(pairs), "split", name, dataset.split_seed)
        for name, pairs in files.items()
    }
    tenth = min(_MOST_HELD_OUT, max(1, len(files["train"]) // 10))
    if dataset.split_by == "question" and len(files) > 1:
        raise InputError(
            "split_by: question makes dev and test from the train file. Remove their files."
        )
    chosen = {}
    for split in reversed(SPLITS):
        file = split if split in files else "train"
        rows = left[file]
        wanted = getattr(dataset, f"{split}_size") or (len(rows) if file == split else tenth)
        if wanted < 1:
            wanted = max(1, round(wanted * len(files[file])))
        if not len(rows):
            raise InputError(
                f"No pair is left for {split}: the {file} file has {len(files[file]):,} in all. "
                "Give more pairs, or lower dev_size and test_size."
            )
        if wanted > len(rows):
            raise InputError(
                f"{split}_size is {wanted:,}, but only {len(rows):,} pairs are available. "
                f"Lower {split}_size."
            )
        taken = np.arange(len(rows)) < wanted
        if dataset.split_by == "question" and split != "train":
            taken = _whole_groups(files[file][rows], wanted, dataset.split_seed)
        elif by_query and file != split:
            taken = _whole_queries(files[file][rows, 0], wanted)
        chosen[split], left[file] = (file, np.sort(rows[taken])), rows[~taken]
    return chosen


def held_out_for_dev(whole: Split, by_query: bool) -> NDArray[np.bool_]:
    """Mark a tenth of each class's distinct pairs, with all their copies, and 10,000 at most."""
    pair = distinct_pairs(whole.pairs)
    if (count := int(pair.max()) + 1) < _FEWEST_PAIRS:
        raise InputError(f"Training needs {_FEWEST_PAIRS} distinct pairs, and there are {count}.")
    if by_query:
        queries = whole.pairs[:, 0]
        if len(np.unique(queries)) < 2:
            raise InputError("All pairs have one query, so none can be held out. Give --dev.")
        order = shuffled(len(whole), "dev")
        chosen = _whole_queries(queries[order], min(_MOST_HELD_OUT, len(whole) // 10))
        return chosen[np.argsort(order)]
    label = np.zeros(count, np.int8)
    label[pair] = whole.labels
    order, share, held = (
        shuffled(count, "dev"),
        min(0.1, _MOST_HELD_OUT / count),
        np.zeros(count, bool),
    )
    for own in (order[label[order] == each] for each in (0, 1)):
        held[own[: max(round(share * len(own)), len(own) > 1)]] = True
    return held[pair]


def _whole_queries(queries: Indices, wanted: int) -> NDArray[np.bool_]:
    """Take queries in the order of their first pairs, until they have `wanted` pairs or more."""
    distinct, first, sizes = np.unique(queries, return_index=True, return_counts=True)
    order = np.argsort(first)
    count = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
    return np.isin(queries, distinct[order[:count]])


def _whole_groups(pairs: Indices, wanted: int, seed: int) -> NDArray[np.bool_]:
    """Choose up to `wanted` pairs, such that no other pair shares a sentence with them."""
    count = int(pairs.max()) + 1
    links = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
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
