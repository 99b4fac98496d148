"""Whole files, written by other programs or at random, and read back."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lnrc import InputError
from lnrc.config.dataset import ReadOptions
from lnrc.reading.pairs import read_pairs
from tests.support import SHARED, needs_shared, read_content, rows_of, zipped

ROWS = [
    ("What is a café?", 'Define "café", please', 1),
    ("n/a", "Is null a word; or not?", 0),
    ("Two\nlines here", "NaN", 0),
    ("Why is the sky blue?", "", 1),
]
FRAME = pd.DataFrame(ROWS, columns=["Question 1", "Question 2", "Is Duplicate"])
PACKERS = [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"a": data})]

pieces = st.sampled_from([*'ab "",;|\t\n\'\\é好1', "null", "word ", '"\n', '\n"'])
texts = st.lists(pieces, max_size=8).map(lambda parts: f"Is it {''.join(parts)}".strip())
odd_texts = st.lists(pieces, max_size=8).map(lambda parts: "".join(parts).strip())
label_words = st.sampled_from([("0", "1"), ("0.0", "1.0"), ("No", "YES"), ("不匹配", "匹配")])


def labelled(text):
    return st.lists(st.tuples(text, text, st.integers(0, 1)), min_size=3, max_size=12)


@settings(max_examples=250)
@given(
    data=st.data(),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
    words=label_words,
    header=st.booleans(),
    label_first=st.booleans(),
    pack=st.sampled_from(PACKERS),
)
@pytest.mark.slow
def test_random_pairs_in_random_dialects_are_read_back_whole(
    tmp_path_factory, data, separator, quoting, ending, encoding, words, header, label_first, pack
):
    rows = data.draw(labelled(texts | odd_texts if header else texts))
    records = [("text_a", "text_b", "label")] * header + [(a, b, words[y]) for a, b, y in rows]
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=ending
    )
    writer.writerows((y, a, b) if label_first else (a, b, y) for a, b, y in records)
    pairs = read_content(tmp_path_factory.getbasetemp(), pack(text.getvalue().encode(encoding)))
    assert (rows_of(pairs), pairs.rejected) == (rows, [])


@settings(max_examples=200)
@given(
    labelled(st.lists(st.sampled_from([*'",a ', "word"]), max_size=5).map("".join)),
    st.sampled_from(["\t", "_!_", "|||"]),
)
def test_files_with_no_quoting_keep_every_row_whatever_marks_they_hold(
    tmp_path_factory, rows, separator
):
    lines = [separator.join(map(str, row)) for row in [("q1", "q2", "label"), *rows]]
    pairs = read_content(tmp_path_factory.getbasetemp(), "\n".join(lines))

    def unmarked(rows):
        return [(a.replace('"', "").strip(), b.replace('"', "").strip(), y) for a, b, y in rows]

    assert (unmarked(rows_of(pairs)), pairs.rejected) == (unmarked(rows), [])


@given(labelled(odd_texts), st.booleans(), st.booleans())
def test_random_pairs_in_json_are_read_back_whole(tmp_path_factory, rows, lines, ascii_only):
    items = [{"sentence1": a, "sentence2": b, "label": bool(y)} for a, b, y in rows]
    documents = items if lines else [{"version": 2, "data": items}]
    text = "\n".join(json.dumps(each, ensure_ascii=ascii_only) for each in documents)
    assert rows_of(read_content(tmp_path_factory.getbasetemp(), text)) == rows


@pytest.mark.parametrize(
    "save",
    [
        lambda file: FRAME.to_csv(file),
        lambda file: FRAME.to_csv(file, header=False),
        lambda file: FRAME.to_csv(file, sep=";", encoding="cp1252", lineterminator="\r\n"),
        lambda file: FRAME.to_csv(file, sep="\t", encoding="utf-16", index=False),
        lambda file: FRAME.to_csv(file, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
        lambda file: FRAME.to_csv(file, sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False),
        lambda file: FRAME.to_excel(file, engine="openpyxl", startrow=2, startcol=1),
        lambda file: FRAME.to_parquet(file),
        lambda file: FRAME.to_json(file, orient="records", lines=True),
        *(
            lambda file, orient=orient: FRAME.to_json(file, orient=orient, indent=1)
            for orient in ("records", "columns", "index", "split", "values", "table")
        ),
        lambda file: file.write(json.dumps(FRAME.to_dict("list")).encode()),
    ],
)
def test_what_pandas_saves(tmp_path, save):
    save(file := io.BytesIO())
    pairs = read_content(tmp_path, file.getvalue())
    assert (rows_of(pairs), pairs.rejected) == (ROWS, [])


def test_a_file_typed_by_hand(tmp_path):
    text = (
        "Pairs to review, week 12\n\n"
        " ID , Sentence A , Sentence B , Label (0/1),,\n"
        'a-1, "Well, is it?" , Is it? , Yes\n'
        ",,,\n"
        'a-2, A 5" nail, "Big" nails, not duplicate,,\n\n'
    )
    pairs = read_content(tmp_path, text)
    assert rows_of(pairs) == [("Well, is it?", "Is it?", 1), ('A 5" nail', '"Big" nails', 0)]
    assert (pairs.cells["id"], pairs.layout.title_rows, pairs.rejected) == (["a-1", "a-2"], 1, [])


def test_rows_read_are_rows_kept_plus_rows_rejected(tmp_path):
    good = [f"{i},one {i},two {i},{i % 2}" for i in range(20)]
    bad = ["20,few,1", "21,too,many,fields,1", "22,a,b,maybe", "23,a,b,", "id,q1,q2,label"]
    pairs = read_content(tmp_path, "\n".join(["id,q1,q2,label", *good[:10], *bad, *good[10:]]))
    assert pairs.cells["id"] == [str(i) for i in range(20)]
    assert [(each.line, each.reason) for each in pairs.rejected] == [
        (12, "3 fields where 4 are expected"),
        (13, "5 fields where 4 are expected"),
        (14, "the label 'maybe' is not understood"),
        (16, "a repeat of the header"),
    ]
    assert (pairs.no_verdict, pairs.rows) == (1, 25)


def test_faulty_json_lines_are_rejected_by_line(tmp_path):
    good = '{"id": 12345678901234567890, "pair": {"text": ["a b", "c d"]}, "label": 1}'
    text = "\n".join([good, "", '{"id": 2', good, "7", '{"id": 3, "label": 0}', good])
    pairs = read_content(tmp_path, text)
    assert (rows_of(pairs), pairs.cells["id"][0]) == (
        [("a b", "c d", 1)] * 3,
        "12345678901234567890",
    )
    assert [each.line for each in pairs.rejected] == [3, 5, 6]


@needs_shared
def test_the_heads_of_real_files_give_the_expected_counts():
    with (SHARED / "layouts/expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert expected
    for row in expected:
        pairs = read_pairs(SHARED / "layouts" / row["file"], ReadOptions())
        positives = "" if pairs.labels is None else str(pairs.labels.sum())
        assert (str(len(pairs)), positives, pairs.rejected) == (row["pairs"], row["positives"], [])


def test_a_row_in_another_encoding_is_rejected(tmp_path):
    row = "今天的天气怎么样,明天会不会下雨,1\n"
    pairs = read_content(tmp_path, row.encode() * 300 + row.encode("gb18030"))
    assert (len(pairs), [each.line for each in pairs.rejected]) == (300, [301])


def test_labels_that_first_appear_late_in_json_lines_are_not_overlooked(tmp_path):
    text = '{"q1": "a b", "q2": "c d"}\n' * 1001 + '{"q1": "e f", "q2": "g h", "label": 1}'
    pairs = read_content(tmp_path, text)
    assert (rows_of(pairs), pairs.no_verdict) == ([("e f", "g h", 1)], 1001)


def test_one_record_that_holds_whole_columns(tmp_path):
    pd.DataFrame([FRAME.to_dict("list")]).to_parquet(file := io.BytesIO())
    assert rows_of(read_content(tmp_path, file.getvalue())) == ROWS


def test_a_list_of_a_json_object_is_named_in_the_path(tmp_path):
    records = FRAME.to_dict("records")
    with pytest.raises(InputError, match=r"pairs\.json/train"):
        read_content(tmp_path, json.dumps({"train": records[:1], "dev": records}))
    assert rows_of(read_pairs(tmp_path / "pairs/dev", ReadOptions())) == ROWS
    with pytest.raises(InputError, match="Unknown key 'test'"):
        read_pairs(tmp_path / "pairs/test", ReadOptions())
