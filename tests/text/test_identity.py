"""Which texts are the same, for a model, a list and an audit."""

import unicodedata

import pandas as pd
import pytest

import lnrc
from lnrc.text.identity import look_alike, same_text
from tests.support import sample_rows

COLUMNS = ["q1", "q2", "label"]
ACCENTED = ["Où exporter ma dernière facture détaillée ?", "비밀번호를 어떻게 변경하나요?"]
DIFFERENT = [
    ("What is 10² ?", "What is 102 ?"),
    ("Convert 1 1/2 now", "Convert 11/2 now"),
    ("Is it 1, 500 or more?", "Is it 1,500 or more?"),
    ("Where is the rapist?", "Where is therapist?"),
    ("What is polish?", "What is Polish?"),
    ("US or them?", "us or them?"),
    ("Turkey", "turkey"),
]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *((text, decomposed(text)) for text in ACCENTED),
        ("How do I pay?", " how  do i\u00a0pay ? "),
        ("How do I pay, then?", "HOW DO I PAY ,THEN?"),
        ("怎么用ＱＱ还款？", "怎么 用 QQ 还款 ?"),
    ],
)
def test_form_width_spacing_and_idle_capitals_make_no_other_text(one, other):
    assert look_alike(one) == look_alike(other)
    assert same_text(one) == same_text(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_what_can_change_a_meaning_makes_another_text(one, other):
    assert same_text(one) != same_text(other)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = [*sample_rows()[:300], *((decomposed(text), "why ?", 0) for text in ACCENTED)]
    folder = tmp_path_factory.mktemp("model")
    lnrc.train(pd.DataFrame(rows, columns=COLUMNS), method="lexical", vector_size=4, out=folder)
    return lnrc.load(folder)


@pytest.mark.parametrize("text", ACCENTED)
def test_a_decomposed_text_scores_as_the_composed_one(model, text):
    other = decomposed(text)
    found = model.predict_proba([(text, text), (text, other), (other, other)])[:, 1]
    assert found[0] == found[1] == found[2] > 0.5


def test_match_asks_the_model_about_texts_that_are_no_copies(model):
    for pair in DIFFERENT:
        (found,) = model.match(pair, threshold=0).pair_probability
        assert found == model.predict_proba([pair])[0, 1] < 1


def test_an_audit_keeps_the_labels_and_verdicts_of_different_texts_apart(tmp_path):
    twins = [(text, "what is wax ?", y) for pair in DIFFERENT for y, text in enumerate(pair)]
    frame = pd.DataFrame([*twins, *sample_rows()[:100]], columns=COLUMNS)
    options = {"quick": True, "vector_size": 4}
    table = lnrc.audit(frame, **options).table.sort_index()
    assert table.pair_key.is_unique
    assert not table.reason.str.contains("contradictory repeat").any()
    review = table[: len(twins) : 2].assign(corrected_label=1)
    review = pd.concat([review, table[1 : len(twins) : 2].assign(corrected_label=0)[3:]])
    lnrc.audit(frame, corrections=review, cleaned=tmp_path / "out.csv", **options)
    assert pd.read_csv(tmp_path / "out.csv").label[: len(twins)].tolist() == [1] * 6 + [1, 0] * 4
