import numpy as np
import pytest

from lnrc import InputError
from lnrc.config.dataset import Dataset
from lnrc.data.splits import choose_rows


def rows(sizes, **keys):
    files = {name: np.arange(2 * size).reshape(-1, 2) for name, size in sizes.items()}
    return {name: set(chosen) for name, (_, chosen) in choose_rows(Dataset(**keys), files).items()}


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


def test_a_split_by_question_keeps_each_on_one_side_and_loses_no_pair():
    pairs = np.random.RandomState(0).randint(2500, size=(1000, 2))

    def shared(split_by):
        chosen = choose_rows(Dataset(split_by=split_by), {"train": pairs})
        assert sorted(np.concatenate([rows for _, rows in chosen.values()])) == list(range(1000))
        assert len(chosen["dev"][1]) == len(chosen["test"][1]) == 100
        sides = [set(pairs[rows].ravel()) for _, rows in chosen.values()]
        return sum(map(len, sides)) - len(set.union(*sides))

    assert shared("question") == 0 < shared("pair")


def test_a_split_by_question_is_refused_where_it_cannot_hold():
    chain = np.stack([np.arange(100), np.arange(1, 101)], axis=1)
    with pytest.raises(InputError, match="one group"):
        choose_rows(Dataset(split_by="question"), {"train": chain})
    with pytest.raises(InputError, match="Remove their files"):
        choose_rows(Dataset(split_by="question"), {"train": chain, "test": chain})
