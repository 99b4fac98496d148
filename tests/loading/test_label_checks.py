"""Files that read without a fault, and of which something must be said."""

import csv

import pytest

import lnrc
from lnrc.text.tokens import tokenise
from tests.support import SHARED, flipped_rows, needs_shared, sample_rows, write_pairs

REVERSED = [(a, b, 1 - label) for a, b, label in sample_rows()[:500]]


def test_reversed_labels_are_named_by_every_command_until_the_option_is_given(tmp_path, call):
    pairs = write_pairs(tmp_path / "a.csv", REVERSED)
    (tmp_path / "s.yaml").write_text("datasets: {a: {train: a.csv}}\nmethods: [lexical]")
    for command in (
        ["check", pairs],
        ["audit", pairs, "--quick"],
        ["train", pairs, "--method", "lexical"],
        ["sweep", "s.yaml", "resources.executor=local"],
    ):
        assert "give --positive-label 0" in call(*command)[2]
    assert lnrc.check(pairs, positive_label=0).warnings == []


def test_noise_and_overlap_that_says_nothing_get_no_warning(tmp_path):
    shuffled = [(a, b, n % 2) for n, (a, b, _) in enumerate(sample_rows())]
    for rows in (flipped_rows(2000, 0.4)[0], shuffled, REVERSED[:6]):
        assert lnrc.check(write_pairs(tmp_path / "a.csv", rows)).warnings == []


def test_rows_with_no_verdict_are_counted_apart_and_entailment_is_named(tmp_path):
    words = ["entailment", "neutral", "-", "skipped", "Pending", "", "-1"]
    rows = [(f"a {n}", "b c", word) for n, word in enumerate(words)]
    check = lnrc.check(write_pairs(tmp_path / "a.csv", rows), positive_label="entailment")
    assert (check.rows, check.pairs, check.no_verdict, check.error) == (7, 2, 5, None)
    assert [warning[:16] for warning in check.warnings] == ["Rows with no ver", "Entailment has a"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("น้ำดี OK?", "น้ ำ ดี ok ?"),
        ("ສະບາຍດີ", "ສ ະ ບ າ ຍ ດີ"),
        ("សួស្តី", "សួ ស្ តី"),
        ("မင်္ဂလာ", "မ င်္ ဂ လာ"),
        ("駅はどこ？", "駅 は ど こ ？"),
    ],
)
def test_a_script_without_spaces_is_split_into_characters(tmp_path, text, tokens):
    check = lnrc.check(write_pairs(tmp_path / "a.csv", [(text, f"{text} 2", 1)]))
    assert tokenise(text, check.language) == tokens.split()
    assert "split into characters" in check.describe()


def test_a_few_texts_without_spaces_among_many_are_split_into_characters(tmp_path):
    rows = [*sample_rows()[:90], *[("ร้านเปิดกี่โมง", "ร้านอยู่ที่ไหน", 0)] * 3]
    assert lnrc.check(write_pairs(tmp_path / "a.csv", rows)).language == "characters"
    (warning,) = lnrc.check(tmp_path / "a.csv", language="en").warnings
    assert "--language" in warning


@needs_shared
def test_the_samples_of_other_tools_give_the_expected_counts():
    with (SHARED / "inputs/expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert expected
    for row in expected:
        key, _, value = row["options"].removeprefix("--").partition(" ")
        options = {key.replace("-", "_"): value} if key else {}
        check = lnrc.check(SHARED / "inputs" / row["file"], **options)
        positives = "" if check.positives is None else str(check.positives)
        assert (str(check.pairs), positives, check.error) == (row["pairs"], row["positives"], None)
