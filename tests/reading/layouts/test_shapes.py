"""Queries with their candidates, matches alone, and two records side by side."""

import json

import pandas as pd
import pytest

import lnrc
from lnrc.config.dataset import Dataset
from lnrc.loading.datasets import load_corpora
from tests.support import read_content, rows_of

Q, P, N, M = "the query", "a match", "not that", "nor this"
EXPANDED = [(Q, P, 1), (Q, N, 0), (Q, M, 0)]


@pytest.mark.parametrize(
    "record",
    [
        {"anchor": Q, "positive": P, "negative_1": N, "negative_2": M, "negative_3": ""},
        {"Query": Q, "Pos": [P], "Neg": [N, M], "neg_scores": [0.1, 0.2], "prompt": "find it"},
        {"query": Q, "answer": P, "negative_1": N, "negative_2": M},
        {"text": Q, "text_pos": P, "text_neg": [N, M]},
        {"sent0": Q, "sent1": P, "hard_neg": N, "negative": M, "negative_id": 7},
        {
            "question": Q,
            "positive_ctxs": [{"docid": "d1", "title": "a", "text": "match"}],
            "negative_ctxs": [{"text": N}],
            "hard_negative_ctxs": [{"text": M}],
        },
    ],
)
def test_a_querys_row_gives_all_its_pairs(tmp_path, record):
    lines = f"{json.dumps(record)}\n{{broken\n{json.dumps(record)}"
    pairs = read_content(tmp_path, lines)
    assert (rows_of(pairs), pairs.positions) == (EXPANDED * 2, [0, 0, 0, 2, 2, 2])
    assert [each.line for each in pairs.rejected] == [2]
    if "question" not in record:
        assert rows_of(read_content(tmp_path, pd.DataFrame([record]).to_csv())) == EXPANDED


def test_counts_of_votes_and_named_columns_are_not_candidates(tmp_path):
    counts = "q1,q2,positive,negative,label\n" + "a b,c d,5,2,1\n" * 3
    assert rows_of(read_content(tmp_path, counts)) == [("a b", "c d", 1)] * 3
    triplet = f"anchor,positive,negative\n{Q},{P},{N}"
    assert rows_of(read_content(tmp_path, triplet, text_columns="2,3")) == [(P, N, None)]
    for header in ("anchor,positive,label,negative", "sent1,sent2,label,negative"):
        assert rows_of(read_content(tmp_path, f"{header}\n{Q},{P},0,")) == [(Q, P, 0)]


def test_the_pairs_of_a_row_stay_in_one_split(tmp_path):
    rows = [f"ask {n},same {n},other {n},third {n}" for n in range(50)]
    (tmp_path / "a.csv").write_text("\n".join(["anchor,positive,neg_1,neg_2", *rows]))
    dataset = Dataset(train=tmp_path / "a.csv", vector_size=4, dev_size=20)
    corpus, _ = load_corpora({"a": dataset})["a"]
    splits = corpus.train, corpus.dev, corpus.test
    assert [len(split) for split in splits] == [117, 18, 15]
    assert sum(len({*split.pairs[:, 0]}) for split in splits) == 50


@pytest.mark.parametrize("text", ["anchor,positive\n{0},{1}", "q1,q2,label\n{0},{1},1"])
def test_matches_alone_are_refused_by_that_name(tmp_path, text):
    assert read_content(tmp_path, text.format(Q, P)).second == [P]
    with pytest.raises(lnrc.InputError, match="pairs holds matches alone"):
        lnrc.audit(tmp_path / "pairs", quick=True)


@pytest.mark.parametrize(
    "header",
    [
        "left_id,left_title,left_price,right_id,right_title,right_price",
        "ltable_id,ltable_name,ltable_price,rtable_id,rtable_name,rtable_price",
        "id_left,title_left,price_left,id_right,title_right,price_right",
        "ID 1,Title 1,Price 1,ID 2,Title 2,Price 2",
        "idA,nameA,priceA,idB,nameB,priceB",
    ],
)
def test_all_fields_of_a_side_make_its_text(tmp_path, header):
    text = f"{header},label\n7,red lamp,9.50,8,lamp in red,,1\n5,a mug,2,6,a mug,30,0"
    expected = [("red lamp 9.50", "lamp in red", 1), ("a mug 2", "a mug 30", 0)]
    assert rows_of(read_content(tmp_path, text)) == expected


def test_text_columns_say_which_fields(tmp_path):
    text = "l_name,l_maker,l_size,r_name,r_maker,r_size,label\nred lamp,Acme,4,a lamp,Zeta,5,1"
    told = read_content(tmp_path, text, text_columns="l_name+l_size,r_name")
    assert rows_of(told) == [("red lamp 4", "a lamp", 1)]
    assert read_content(tmp_path, text, text_columns="l_maker,r_maker").first == ["Acme"]
    with pytest.raises(lnrc.InputError, match="Did you mean 'l_size'"):
        read_content(tmp_path, text, text_columns="l_name+l_siez,r_name")


@pytest.mark.parametrize(
    "header",
    [
        "sentence1,sentence2,source1,source2",
        "text_left,text_right,lang_left,lang_right",
        "title1,title2,annotator1,annotator2",
    ],
)
def test_facts_about_a_sentence_are_not_part_of_it(tmp_path, header):
    pairs = read_content(tmp_path, f"{header},label\nred lamp,a lamp,news,forum,1")
    assert rows_of(pairs) == [("red lamp", "a lamp", 1)]
