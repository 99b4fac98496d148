import pytest

from lnrc import InputError
from lnrc.config.dataset import Dataset
from lnrc.loading import datasets, vocabulary
from lnrc.text import vectors
from tests.support import SHARED, needs_shared, sample_rows, write_pairs


def load(**keys):
    return datasets.load_corpora({"mine": Dataset(**keys)})["mine"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "vectors.txt").write_text("how .1 .2\nthe .3 -.4\n")
    train = write_pairs(tmp_path / "train.csv", sample_rows()[:50])
    return {"train": train, "vectors": tmp_path / "vectors.txt"}


def test_tokens_and_vectors_are_computed_once(files, empty_cache, monkeypatch):
    first, _ = load(**files)
    monkeypatch.setattr(vocabulary, "tokenise_all", None)
    monkeypatch.setattr(vectors, "read_vectors", None)
    assert load(**files)[0].digest == first.digest
    assert len(load(**files, train_size=20)[0].train) == 20


def test_a_damaged_cache_is_rebuilt(files, empty_cache):
    first, _ = load(**files)
    for path in empty_cache.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert load(**files)[0].digest == first.digest


def test_the_digest_follows_content_and_not_paths(files, tmp_path):
    first = load(**files)[0].digest
    files["train"] = files["train"].rename(tmp_path / "moved.csv")
    assert load(**files)[0].digest == first
    files["vectors"].write_text("how .1 .2\nthe .3 -.5\n")
    second = load(**files)[0].digest
    write_pairs(files["train"], [("edited", "row", 1), *sample_rows()[1:50]])
    assert len({first, second, load(**files)[0].digest}) == 3


def test_long_sentences_are_cut_after_their_overlap_is_measured(tmp_path):
    file = write_pairs(tmp_path / "a.csv", [("a b c d", "a b e f", 1), ("", "", 0)])
    corpus, _ = load(train=file, dev=file, test=file, split_by="row", max_tokens=2)
    assert corpus.sentences.lengths(corpus.train.pairs).tolist() == [[2, 2], [1, 1]]
    assert corpus.overlap.tolist() == [2 / 6, 0]
    assert not corpus.vectors[corpus.sentences.take(corpus.train.pairs[1]).tokens].any()


def test_training_pairs_of_one_class_are_refused(tmp_path):
    file = write_pairs(tmp_path / "a.csv", [(a, b, 1) for a, b, _ in sample_rows()[:20]])
    with pytest.raises(InputError, match="same label"):
        load(train=file)


@pytest.mark.parametrize("labels", [[-1], [""], []])
def test_a_test_file_without_labels_is_refused_with_the_remedy(files, tmp_path, labels):
    lines = [",".join(map(str, [f"text {i}", f"other {i}", *labels])) for i in range(9)]
    (tmp_path / "test.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"test\.csv has no labels.*leave `test` out"):
        load(**files, test=tmp_path / "test.csv")


def test_over_one_percent_of_rejected_rows_is_an_error_and_fewer_are_reported(tmp_path, caplog):
    file = write_pairs(tmp_path / "a.csv", [*sample_rows()[:99], ("short", 1)])
    assert load(train=file)[1].rejected_rows == 1
    assert "a.csv: rejected line 101: 2 fields where 3 are expected" in caplog.text
    write_pairs(file, [*sample_rows()[:98], ("short", 1)])
    with pytest.raises(InputError, match=r"1 of 99 rows.*line 100.*max_rejected"):
        load(train=file)
    assert load(train=file, max_rejected=0.02)[1].rejected_rows == 1


def test_test_pairs_that_are_also_in_train_are_counted_in_either_order(files, tmp_path):
    a, b, label = sample_rows()[0]
    dev = write_pairs(tmp_path / "dev.csv", sample_rows()[60:65])
    test = write_pairs(tmp_path / "test.csv", [(b, a, label), *sample_rows()[70:75]])
    assert "because dev or test has them: 1" in load(**files, dev=dev, test=test)[1].describe()


def test_a_refused_vector_file_leaves_nothing_in_the_cache(files, empty_cache):
    files["vectors"].write_text("3 2\nhow .1 .2\n")
    for partial in (False, True, False):
        if partial:
            assert not (empty_cache / "vectors").exists()
            assert load(**files, partial_vectors=True)[1].vector_coverage > 0
        else:
            with pytest.raises(InputError, match="partial_vectors"):
                load(**files)


def test_a_large_vector_file_is_digested_once_until_it_is_touched(files, monkeypatch):
    monkeypatch.setattr("lnrc.utils.cache._LARGE_FILE", 0)
    first = load(**files)[0].digest
    with monkeypatch.context() as patch:
        patch.setattr("lnrc.utils.cache.digest_file", None)
        assert load(**files)[0].digest == first
    files["vectors"].write_text("how .1 .2\nthe .3 -.5\n")
    assert load(**files)[0].digest != first


@needs_shared
def test_lcqmc_loads_as_chinese():
    _, record = load(train=SHARED / "data/lcqmc/dev.tsv", vector_size=4)
    assert (record.language, record.train_pairs, record.dev_pairs) == ("zh", 7041, 880)
