from collections import Counter

import pytest

from lnrc import InputError
from lnrc.config.dataset import ReadOptions
from lnrc.reading.labels import interpret


def meanings(values, **options):
    return interpret(Counter(values), ReadOptions(**options))


@pytest.mark.parametrize(
    "values",
    [
        "0 1", "0.0 1.00", "0,0 1,0", "FALSE True", "n Y", "no yes", "not_duplicate duplicate",
        "Non-Paraphrase paraphrase", "不匹配 匹配", "否 是", "不相似 相似", "-1 +1", "０ １",
        "__label__0 __label__1", "not_equivalent equivalent",
    ],
)  # fmt: skip
def test_the_usual_words_for_no_and_yes(values):
    no, yes = values.split()
    assert meanings([no, yes]) == {no: 0, yes: 1}


def test_minus_one_beside_both_classes_is_no_label():
    assert meanings(["0", "1", "-1"]) == {"0": 0, "1": 1}
    assert meanings(["-1", "-1"]) is None
    assert meanings(["+", "-"], positive_label="+") == {"+": 1, "-": 0}


def test_a_positive_label_makes_the_other_classes_negative_but_not_the_missing():
    values = ["entailment", "neutral", "contradiction", "-", ""]
    expected = {"entailment": 1, "neutral": 0, "contradiction": 0}
    assert meanings(values, positive_label="Entailment") == expected
    with pytest.raises(InputError, match="No label is 'entails'"):
        meanings(values, positive_label="entails")


def test_a_score_at_the_threshold_is_a_match():
    assert meanings(["3.9", "4", "4,5", "x"], threshold=4) == {"3.9": 0, "4": 1, "4,5": 1}


@pytest.mark.parametrize(("values", "fix"), [("1212", "positive-label"), ("012345", "threshold")])
def test_other_numbers_are_not_guessed_at(values, fix):
    with pytest.raises(InputError, match=fix):
        meanings(values)
