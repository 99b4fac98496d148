import numpy as np
import pytest

from lnrc import InputError
from lnrc.data.vectors import read_vectors, seeded_vectors

WORDS = ["", "cat", "paris", "unseen"]


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_needed_words_are_read_and_the_exact_spelling_wins(tmp_path, header):
    (tmp_path / "v").write_text(header + "Cat .9 .9\n. . . .1 .1\ncat .5 -.5\nParis .25 0\n")
    table = read_vectors(tmp_path / "v", WORDS)
    assert table.values[:3].tolist() == [[0, 0], [0.5, -0.5], [0.25, 0]]
    assert table.found.tolist() == [False, True, True, False]
    assert table.values[3].any()


def test_values_far_larger_than_gloves_are_scaled_down_together(tmp_path):
    (tmp_path / "v").write_text("cat 4 -4\nparis -4 4\n")
    values = read_vectors(tmp_path / "v", WORDS).values
    assert values[1:3] == pytest.approx(np.array([[0.4, -0.4], [-0.4, 0.4]]))


def test_a_file_shorter_than_its_header_is_refused(tmp_path):
    (tmp_path / "v").write_text("3 2\ncat .1 .2\n")
    with pytest.raises(InputError, match="header says 3"):
        read_vectors(tmp_path / "v", WORDS)


def test_a_seeded_vector_depends_on_its_word_alone():
    one, other = seeded_vectors(["", "a", "b"], 5).values, seeded_vectors(["", "b"], 5).values
    assert (one[2] == other[1]).all()
    assert (one[1] != one[2]).all()
