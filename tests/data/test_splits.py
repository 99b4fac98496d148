import numpy as np
import pytest

from lnrc import InputError
from lnrc.data.splits import choose_rows
from lnrc.spec import Dataset


def rows(sizes, **keys):
    return {name: set(chosen) for name, (_, chosen) in choose_rows(Dataset(**keys), sizes).items()}


@pytest.mark.parametrize(("count", "held_out"), [(3, 1), (1000, 100), (404_290, 10_000)])
def test_one_file_is_split_without_loss_or_overlap(count, held_out):
    splits = rows({"train": count})
    assert len(splits["dev"]) == len(splits["test"]) == held_out
    assert sorted(np.concatenate([list(part) for part in splits.values()])) == list(range(count))


def test_subsets_are_nested_and_keep_dev_and_test():
    small, large = rows({"train": 1000}, train_size=100), rows({"train": 1000}, train_size=500)
    assert small["train"] < large["train"]
    assert (small["dev"], small["test"]) == (large["dev"], large["test"])
    assert rows({"train": 1000}, split_seed=1)["test"] != small["test"]


def test_a_split_with_its_own_file_takes_nothing_from_train():
    splits = rows({"train": 100, "test": 7})
    assert [len(splits[name]) for name in ("train", "dev", "test")] == [90, 10, 7]


def test_asking_for_more_pairs_than_exist_is_refused():
    with pytest.raises(InputError, match="train_size is 90, but only 80"):
        rows({"train": 100}, train_size=90)
