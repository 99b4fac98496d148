"""Which pairs train, validate and test. Labels and the seed of a training play no part."""

import numpy as np

from lnrc.data.sentences import Indices
from lnrc.errors import InputError
from lnrc.keys import shuffled
from lnrc.spec import Dataset

SPLITS = ("train", "dev", "test")
_MOST_HELD_OUT = 10_000


def choose_rows(dataset: Dataset, sizes: dict[str, int]) -> dict[str, tuple[str, Indices]]:
    """Give each split its file and its rows there, from the sizes of the files that exist.

    A split with no file is held out of train: a tenth, and 10,000 pairs at most. Subsets are
    nested, and leave dev and test as they are.
    """
    order = {
        name: shuffled(size, "split", name, dataset.split_seed) for name, size in sizes.items()
    }
    tenth = min(_MOST_HELD_OUT, max(1, sizes["train"] // 10))
    chosen = {}
    for split in reversed(SPLITS):
        file = split if split in sizes else "train"
        available = len(order[file])
        wanted = getattr(dataset, f"{split}_size") or (available if file == split else tenth)
        if not available:
            raise InputError(
                f"No pair is left for {split}: the {file} file has {sizes[file]:,} in all. "
                "Give more pairs, or lower dev_size and test_size."
            )
        if wanted > available:
            raise InputError(
                f"{split}_size is {wanted:,}, but only {available:,} pairs are available. "
                f"Lower {split}_size."
            )
        chosen[split] = file, np.sort(order[file][:wanted])
        order[file] = order[file][wanted:]
    return chosen
