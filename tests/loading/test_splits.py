import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnrc import InputError
from lnrc.config.dataset import Dataset
from lnrc.corpus.copies import without_copies
from lnrc.corpus.corpus import Split
from lnrc.loading.datasets import load_corpora
from lnrc.loading.splits import choose_rows
from lnrc.text.identity import text_identities
from lnrc.utils.digests import shuffled
from tests.support import sample_rows, write_pairs

EACH_ITS_OWN = np.arange(1_000_000)


def choose(dataset, files, identities):
    labelled = {name: Split(pairs, np.zeros(len(pairs), int)) for name, pairs in files.items()}
    return choose_rows(dataset, labelled, identities)


def rows(sizes, **keys):
    starts = np.cumsum([0, *sizes.values()])
    files = {
        name: 2 * start + np.arange(2 * size).reshape(-1, 2)
        for (name, size), start in zip(sizes.items(), starts, strict=False)
    }
    chosen = choose(Dataset(**keys), files, EACH_ITS_OWN)
    return {name: set(each.rows) for name, each in chosen.items()}


@pytest.mark.parametrize(("count", "held_out"), [(3, 1), (1000, 100), (404_290, 10_000)])
def test_raw_rows_without_copies_are_cut_from_one_shuffle(count, held_out):
    test, dev, train = np.split(shuffled(count, "split", "train", 0), [held_out, 2 * held_out])
    found = rows({"train": count}, raw_rows=True)
    assert found == {"train": {*train}, "dev": {*dev}, "test": {*test}}


@given(
    seed=st.integers(0, 10**6),
    split_by=st.sampled_from([None, "pair", "question"]),
    raw_rows=st.booleans(),
    copies=st.integers(1, 400),
)
def test_copying_mirroring_and_shuffling_never_put_a_pair_in_two_splits(
    seed, split_by, raw_rows, copies
):
    random = np.random.RandomState(seed)
    texts = [spell(f"Text {n}") for spell in (str, str.upper) for n in range(400)]
    original = random.permutation(np.r_[np.arange(200), random.randint(200, size=copies)])
    pairs = np.column_stack([2 * original, 2 * original + 1])
    pairs += 400 * random.randint(2, size=pairs.shape)
    pairs = np.where(random.rand(len(pairs), 1) < 0.5, pairs, pairs[:, ::-1])
    identities = text_identities(texts)

    chosen = choose(Dataset(split_by=split_by, raw_rows=raw_rows), {"train": pairs}, identities)
    assert sum(len(each.rows) for each in chosen.values()) == len(pairs)
    assert sum(len(set(original[each.rows])) for each in chosen.values()) == 200

    labels = random.randint(2, size=len(pairs)).astype(np.int8)
    files = {"train": Split(pairs, labels)}
    chosen = choose_rows(Dataset(), files, identities, held_out=["dev"])
    assert sum(len(set(original[each.rows])) for each in chosen.values()) == 200


def test_a_pair_with_very_many_copies_does_not_become_the_test_set():
    pairs = np.r_[np.arange(200).reshape(-1, 2), np.tile([0, 1], (100, 1))]
    for seed in range(10):
        chosen = choose(Dataset(split_seed=seed, raw_rows=True), {"train": pairs}, EACH_ITS_OWN)
        assert len(chosen["test"].rows) == len(chosen["dev"].rows) == 20


def test_pairs_of_dev_and_test_leave_the_other_files_and_are_counted(tmp_path):
    mirrored = [(b.upper(), a, y) for a, b, y in sample_rows()]
    parts = {"train": sample_rows()[:100], "dev": mirrored[90:130], "test": mirrored[125:150]}
    files = {name: write_pairs(tmp_path / name, part) for name, part in parts.items()}
    ((_, summary),) = load_corpora({"a": Dataset(vector_size=2, **files)}).values()
    assert (summary.train_pairs, summary.dev_pairs, summary.test_pairs) == (90, 35, 25)
    assert "training pairs left out because dev or test has them: 10" in summary.describe()
    ((_, summary),) = load_corpora({"a": Dataset(**files | {"dev": files["test"]})}).values()
    assert (summary.train_pairs, summary.dev_pairs, summary.dev_pairs_left_out) == (90, 10, 25)
    with pytest.raises(InputError, match="Every training pair is also in dev or test"):
        load_corpora({"a": Dataset(train=files["train"], test=files["train"])})


def test_copies_count_once_and_votes_keep_their_proportion():
    pairs = np.array([[0, 1], [1, 0], *[[2, 3]] * 6])
    kept, place = without_copies(pairs, np.array([1, 1, 0, 0, 0, 0, 1, 1], np.int8))
    assert kept.tolist() == [0, 2, 3, 6]
    assert place.tolist() == [0, 0, 1, 2, 1, 2, 3, 3]


@pytest.mark.parametrize("raw_rows", [False, True])
def test_subsets_are_nested_and_keep_dev_and_test(raw_rows):
    small, large = (rows({"train": 1000}, train_size=n, raw_rows=raw_rows) for n in (100, 500))
    assert small["train"] < large["train"]
    assert (small["dev"], small["test"]) == (large["dev"], large["test"])
    assert rows({"train": 1000}, split_seed=1, raw_rows=raw_rows)["test"] != small["test"]


def test_a_split_with_its_own_file_takes_nothing_from_train():
    splits = rows({"train": 100, "test": 7})
    assert [len(splits[name]) for name in ("train", "dev", "test")] == [90, 10, 7]


def test_asking_for_more_pairs_than_exist_is_refused():
    with pytest.raises(InputError, match="train_size is 90, but only 80"):
        rows({"train": 100}, train_size=90)


def test_a_split_of_raw_rows_by_question_keeps_each_on_one_side_and_loses_no_pair():
    pairs = np.random.RandomState(0).randint(2500, size=(1000, 2))

    def shared(split_by):
        chosen = choose(Dataset(split_by=split_by, raw_rows=True), {"train": pairs}, EACH_ITS_OWN)
        assert sorted(np.concatenate([each.rows for each in chosen.values()])) == [*range(1000)]
        assert len(chosen["dev"].rows) == len(chosen["test"].rows) == 100
        sides = [set(pairs[each.rows].ravel()) for each in chosen.values()]
        return sum(map(len, sides)) - len(set.union(*sides))

    assert shared("question") == 0 < shared("pair")


def test_a_split_of_raw_rows_by_question_is_refused_where_it_cannot_hold():
    chain = np.stack([np.arange(100), np.arange(1, 101)], axis=1)
    with pytest.raises(InputError, match="one group"):
        choose(Dataset(split_by="question", raw_rows=True), {"train": chain}, EACH_ITS_OWN)
    with pytest.raises(InputError, match="none is left"):
        choose(
            Dataset(split_by="question", raw_rows=True),
            {"train": chain, "test": chain},
            EACH_ITS_OWN,
        )
