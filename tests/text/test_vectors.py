import bz2
import gzip

import numpy as np
import pytest

from lnrc import InputError
from lnrc.text.vectors import choose_member, read_vectors, seeded_vectors
from tests.support import SHARED, needs_shared, zipped

WORDS = ["", "cat", "paris", "unseen", ". . .", "a\u3000b"]
ENTRIES = [
    (b". . .", [0.125, 0.25]),
    (b"Cat", [0.75, 0.75]),
    ("a\u3000b".encode(), [-0.25, 0.125]),
    (b"caf\xc3", [0.5, 0.5]),
    (b"cat", [0.5, -0.5]),
    (b"Paris", [0.25, 0]),
    (b"PARIS", [0.5, 0]),
]


def as_text(separator=b" ", end=b"\n"):
    return b"".join(separator.join([w, *(b"%g" % x for x in v)]) + end for w, v in ENTRIES)


def as_binary(end):
    return b"6 2\n" + b"".join(w + b" " + np.float32(v).tobytes() + end for w, v in ENTRIES[1:])


def read(tmp_path, content, **options):
    (tmp_path / "v").write_bytes(content)
    return read_vectors(tmp_path / "v", WORDS, **options)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lambda x: zipped({"v": x})])
@pytest.mark.parametrize(
    "content",
    [
        as_text(),
        as_text(b"\t"),
        b"7 2\n" + as_text(end=b" \n"),
        b"\xef\xbb\xbf7 2\r\n" + as_text(end=b"\r\n") + b"\r\n",
        as_binary(b""),
        as_binary(b"\n"),
    ],
    ids=["glove", "tabs", "fasttext", "windows", "binary", "binary with line ends"],
)
def test_needed_words_are_read_and_the_exact_spelling_wins(tmp_path, content, pack):
    table = read(tmp_path, pack(content))
    assert table.values[[0, 1, 2, 5]].tolist() == [[0, 0], [0.5, -0.5], [0.25, 0], [-0.25, 0.125]]
    assert table.found.tolist() == [False, True, True, False, b". . ." in content, True]
    assert table.values[3].all()
    assert table.undecodable == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"9 2\n" + as_text(), "header says 9.*--partial-vectors"),
        (b"2 2\n" + as_text(), "header says 2"),
        (as_text() + b"cut 0.5", "Line 8 has 1 numbers, not 2"),
        (b"8 2\n" + as_text() + b"cut", "Line 9 has 0 numbers"),
        (as_text() + b"long 0.5 0.5 0.5\n", "Line 8 has 3 numbers"),
        (b"cat" + b" 0.125" * 9 + b" 0.1", "cut short in its last number"),
        (as_text(end=b"\r"), "carriage return"),
        (as_binary(b"")[:-3], "middle of a vector"),
        (gzip.compress(as_text())[:-9], "cut short"),
        (b"cat nan 0.5\n", "not a number"),
        (b"q1,q2,label\na,b,1\n", "does not hold word vectors"),
        (b"", "does not hold word vectors"),
        (b"cat" + b" 0.5" * 300_000, "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_file_shortened_on_purpose_is_accepted_but_not_one_cut_in_mid_line(tmp_path):
    assert read(tmp_path, b"9 2\n" + as_text(), partial=True).found.sum() == 4
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, b"9 2\n" + as_text() + b"cut 0.5", partial=True)


def test_an_archive_of_several_sizes_gives_the_wanted_one(tmp_path):
    (tmp_path / "v").write_bytes(zipped({"two": "a .1 .2\n", "three": "a .1 .2 .3\n"}))
    assert choose_member(tmp_path / "v", 3) == tmp_path / "v/three"
    with pytest.raises(InputError, match="holds two, three"):
        choose_member(tmp_path / "v", 300)


def test_values_far_larger_than_gloves_are_scaled_down_together(tmp_path):
    values = read(tmp_path, b"cat 4 -4\nparis -4 4\n").values
    assert values[1:3] == pytest.approx(np.array([[0.4, -0.4], [-0.4, 0.4]]))


def test_a_seeded_vector_depends_on_its_word_alone():
    one, other = seeded_vectors(["", "a", "b"], 5).values, seeded_vectors(["", "b"], 5).values
    assert (one[2] == other[1]).all()
    assert (one[1] != one[2]).all()


@needs_shared
def test_the_heads_of_real_files_load_unless_cut_short():
    files = sorted((SHARED / "layouts/vectors").iterdir())
    assert files
    for file in files:
        if partial := "cut_short" in file.name:
            with pytest.raises(InputError, match="--partial-vectors"):
                read_vectors(file, ["", "the"])
        assert read_vectors(choose_member(file, 300), ["", "the"], partial).found[1]
