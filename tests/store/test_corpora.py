import pytest

from lnrc import InputError
from lnrc.data import vectors
from lnrc.spec import Dataset
from lnrc.store import corpora
from tests.support import SHARED, needs_shared, sample_rows, write_pairs


def load(**keys):
    return corpora.load_corpora({"mine": Dataset(**keys)})["mine"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "vectors.txt").write_text("how .1 .2\nthe .3 -.4\n")
    train = write_pairs(tmp_path / "train.csv", sample_rows()[:50])
    return {"train": train, "vectors": tmp_path / "vectors.txt"}


def test_tokens_and_vectors_are_computed_once(files, empty_cache, monkeypatch):
    first, _ = load(**files)
    monkeypatch.setattr(corpora, "tokenise", None)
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
    corpus, _ = load(train=file, dev=file, test=file, max_tokens=2)
    assert corpus.sentences.lengths(corpus.train.pairs).tolist() == [[2, 2], [1, 1]]
    assert corpus.overlap.tolist() == [2 / 6, 0]
    assert not corpus.vectors[corpus.sentences.take(corpus.train.pairs[1]).tokens].any()


def test_training_pairs_of_one_class_are_refused(tmp_path):
    file = write_pairs(tmp_path / "a.csv", [(a, b, 1) for a, b, _ in sample_rows()[:20]])
    with pytest.raises(InputError, match="same label"):
        load(train=file)


@needs_shared
def test_lcqmc_loads_as_chinese():
    _, record = load(train=SHARED / "data/lcqmc/dev.tsv", vector_size=4)
    assert (record.language, record.train_pairs, record.dev_pairs) == ("zh", 7042, 880)
