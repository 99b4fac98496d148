"""`lnrc match`: reading lists, their duplicates, and the groups."""

import json

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.config.dataset import ListOptions
from lnrc.inference.clusters import cluster
from lnrc.reading.lists import read_lists
from tests.support import sample_rows

PAIRS = pd.DataFrame(sample_rows()[:600], columns=["q1", "q2", "label"])
TEXTS = [
    "How, then, do I pay?",
    '"Refund" or return; which?',
    "iPhone 12",
    "=1+1, really",
    "怎么还款",
]
TABLE = pd.DataFrame({"id": [*"abcde"], "Question": TEXTS, "votes": range(5)})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match") / "model"
    lnrc.train(PAIRS, method="lexical", vector_size=8, out=folder)
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n".join(TEXTS)),
        ("a.txt", "\ufeff" + "\r\n\r\n".join(TEXTS)),
        ("a.csv", TABLE.to_csv(index=False)),
        ("a.csv", "Questions of May\n\n" + TABLE.to_csv(sep=";")),
        ("a.csv", TABLE[["Question"]].to_csv(index=False)),
        ("a.csv", TABLE[["Question"]].to_csv(index=False, header=False)),
        ("a.csv", "\n".join(["text", *TEXTS])),
        ("a.csv", "Questions of May\n\n" + TABLE[["Question"]].to_csv(index=False)),
        ("a.json", json.dumps(TEXTS)),
        ("a.json", TABLE.to_json(orient="records", indent=1)),
        ("a.jsonl", TABLE.to_json(orient="records", lines=True)),
        ("a.csv", "Questions;;\n" + TABLE.to_csv(sep=";", index=False)),
        ("a.csv", "Report name;Tickets May;\n" + TABLE.to_csv(sep=";", index=False)),
        (
            "a.csv",
            "May\n"
            + TABLE.set_axis(["Nr", "Frage", "Tag"], axis=1)
            .assign(Nr=range(5))
            .to_csv(sep=";", index=False),
        ),
        (
            "a.txt",
            TABLE[["votes", "Question"]]
            .set_axis(["ticket", "complaint"], axis=1)
            .to_csv(sep=";", index=False),
        ),
    ],
    ids=range(15),
)
def test_a_list_is_read_however_it_is_saved(tmp_path, name, content):
    (tmp_path / name).write_text(content, newline="")
    (found,) = read_lists([tmp_path / name], ListOptions())
    assert (found.texts, found.rows) == (TEXTS, [*range(5)])


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a.csv", ["Lost card", "Reset it", "Forgot username", "Change name", "Pay"]),
        ("a.txt", ["Forgot username", "Lost card"]),
        ("a.csv", [f"{number} High Street, Town{number}" for number in range(20)]),
    ],
)
def test_no_text_is_taken_for_a_header_or_cut_at_its_comma(tmp_path, name, texts):
    (tmp_path / name).write_text("\n".join(texts))
    assert read_lists([tmp_path / name], ListOptions())[0].texts == texts


def test_a_workbook_of_one_column_is_a_list(tmp_path):
    pd.DataFrame({"text": TEXTS[:3]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read_lists([tmp_path / "a.xlsx"], ListOptions())[0].texts == TEXTS[:3]


def test_a_customers_name_is_not_taken_for_the_text():
    frame = pd.DataFrame({"customer_name": [f"A B{n}" for n in range(5)], "complaint": TEXTS})
    with pytest.raises(lnrc.InputError, match="--text-column"):
        read_lists([frame], ListOptions())


def test_two_lists_need_not_have_the_same_columns():
    asked, known = TABLE[["Question"]], pd.DataFrame({"sku": [*"vwxyz"], "a": TEXTS, "b": "No, no"})
    for name in ("a", "Question,a"):
        found = read_lists([asked, known], ListOptions(text_column=name, id_column="sku"))
        assert [(each.texts, each.ids) for each in found] == [(TEXTS, None), (TEXTS, [*"vwxyz"])]
    with pytest.raises(lnrc.InputError, match="Unknown column 'c'"):
        read_lists([asked, known], ListOptions(text_column="c"))


def test_two_columns_of_texts_need_a_name(model):
    with pytest.raises(lnrc.InputError, match="--text-column"):
        lnrc.match(model, PAIRS)


def test_one_link_does_not_chain_two_groups():
    same = np.equal.outer(*[np.arange(40) // 20] * 2)
    links = np.array([(19, 20), *((n, n + 1) for n in range(39) if n != 19)])

    def score(pairs):
        return np.where(same[*pairs.T] | (pairs.sum(1) * np.ptp(pairs, axis=1) == 39), 0.9, 0.05)

    groups = cluster(40, links[::-1], score, 0.5)
    assert (np.equal.outer(groups, groups) == same).all()


def test_the_rows_are_those_that_predict_calls_a_match_and_copies_get_one_each(model, call):
    texts = [*dict.fromkeys([*PAIRS.q1[:40], *PAIRS.q2[:40]]), "", *["Zebra, please"] * 3000]
    pd.DataFrame({"id": range(100, 100 + len(texts)), "text": texts}).to_csv("a.csv", index=False)
    code, out, errors = call("match", model, "a.csv")
    found = pd.read_csv("matches.csv")
    assert (code, "training pairs" in out, "blank or malformed: 1" in errors) == (0, True, True)
    assert " ".join(found) == "row_a row_b id_a id_b text_a text_b probability group"
    assert found.text_b.tolist() == [texts[row] for row in found.row_b]
    copies, others = (found[(found.text_a == texts[-1]) == each] for each in (True, False))
    assert (len(copies), copies.group.nunique(), len(others) > 5) == (2999, 1, True)
    scored = lnrc.predict(model, others[["text_a", "text_b"]])
    assert scored.probability.tolist() == pytest.approx(others.probability.tolist(), abs=1e-5)
    assert scored.predicted_label.all()
    one, every = (lnrc.match(model, texts[:40], top=top, threshold=0) for top in (1, None))
    sides = every.melt("probability", ["row_a", "row_b"])
    assert {*one.probability} == {*sides.groupby("value").probability.max()}
    assert [call("match", model, "a.csv", *more)[0] for more in ([], ["--out", "a.csv"])] == [2, 2]
    assert lnrc.match(model, ["alone"]).empty


def test_each_text_gets_its_best_matches_in_a_catalogue(model):
    catalogue = [*dict.fromkeys(PAIRS.q2[:50])]
    found = lnrc.load(model).match(
        [catalogue[7].upper(), PAIRS.q1[3]], catalogue, top=2, threshold=0
    )
    assert (found.row_a.tolist(), found.row_b[0], "group" in found) == ([0, 0, 1, 1], 7, False)
    assert found.probability[2] >= found.probability[3]


@pytest.mark.slow
def test_an_encoders_embeddings_give_the_candidates(tmp_path, tiny_encoder):
    lnrc.train(PAIRS, method="lexical", encoder=tiny_encoder, vector_size=8, out=tmp_path / "m")
    texts = [*dict.fromkeys(PAIRS.q1[:11])]
    found = lnrc.match(tmp_path / "m", texts, threshold=0)
    assert len(found) == len(texts) * (len(texts) - 1) / 2
    scored = lnrc.predict(tmp_path / "m", found[["text_a", "text_b"]]).probability
    assert scored.tolist() == pytest.approx(found.probability.tolist(), abs=1e-4)
