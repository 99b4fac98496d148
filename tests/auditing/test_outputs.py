"""What an audit keeps of its input and of other files, and the input written again."""

import json

import numpy as np
import pandas as pd
import pytest

import lnrc
from tests.support import sample_rows, write_pairs

QUICK = {"quick": True, "vector_size": 8}
FRAME = pd.DataFrame(sample_rows()[:40], columns=["q1", "q2", "label"])


def flipping(source, *rows):
    table = lnrc.audit(source, **QUICK).table
    chosen = table[table.row.isin(rows)]
    return chosen.assign(corrected_label=1 - chosen.given_label)


def test_other_columns_follow_their_rows_and_keep_their_types(tmp_path):
    frame = FRAME.assign(day=pd.date_range("2024-01-01", periods=40), reason="mine")
    frame["=cost"] = range(100, 140)
    table = lnrc.audit(frame, out=tmp_path / "a.csv", **QUICK).table.sort_index()
    assert table.columns[-4:].tolist() == ["corrected_label", "day", "input_reason", "=cost"]
    assert table[["day", "=cost"]].equals(frame[["day", "=cost"]])
    written = pd.read_csv(tmp_path / "a.csv")
    assert (written["'=cost"] == written.row + 100).all()


def test_the_inputs_columns_are_renewed_and_a_reviewers_words_in_them_stay(tmp_path):
    out = tmp_path / "a.csv"
    lnrc.audit(FRAME[::-1].assign(origin="web"), out=out, **QUICK)
    lnrc.audit(FRAME.assign(comment="old"), out=out, **QUICK)
    table = lnrc.audit(FRAME.assign(comment="new"), out=out, **QUICK).table
    assert (table.columns[-2], {*table.comment}) == ("corrected_label", {"new"})
    table.loc[7, "comment"] = "ask again"
    table.to_csv(out, index=False)
    for _ in range(2):
        comments = lnrc.audit(FRAME.assign(comment="new"), out=out, **QUICK).table.comment
        assert comments[comments != "new"].to_dict() == {7: "ask again"}


def test_no_file_is_replaced_that_the_user_did_not_name(tmp_path, call):
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:40])
    for name in ("mine.html", "audit.csv", "predictions.csv"):
        (tmp_path / name).write_text("my own")
    for _ in range(2):
        assert "mine.audit.html" in call("audit", "pairs.csv", "--quick", "--out", "mine.csv")[1]
    for command in (["audit"], ["predict", "model"]):
        assert ".csv exists" in call(*command, "pairs.csv")[2]
    kept = [path.name for path in sorted(tmp_path.iterdir()) if path.read_text() == "my own"]
    assert kept == ["audit.csv", "mine.html", "predictions.csv"]


def test_the_cleaned_file_has_every_row_in_the_inputs_own_columns_and_words(tmp_path):
    rows = [f"{['No', 'Yes'][n % 2]};n{n};=how {n};why not {n}" for n in range(30)]
    rows[4:6] = "skipped;n4;how 4;why 4", "short;row"
    (source := tmp_path / "in.csv").write_text("\n".join(["Same;note;q1;q2", *rows]))
    options = QUICK | {"max_rejected": 0.1}
    table = lnrc.audit(source, **options).table
    review = table[table.row.isin([1, 8, 9])].sort_values("row").assign(corrected_label=[0, 1, 1])
    lnrc.audit(source, corrections=review, cleaned=tmp_path / "out.tsv", **options)
    rows[1], rows[8] = rows[1].replace("Yes", "No"), rows[8].replace("No", "Yes")
    lines = (tmp_path / "out.tsv").read_text().replace("\t", ";").splitlines()
    assert lines == ["Same;note;q1;q2", *rows]


@pytest.mark.parametrize(
    ("name", "header", "line", "encoding"),
    [
        ("a.csv", "q1,q2,label,n\n", '"how ""1"" {n} ",why {n} 1  ,{y},1\n', "utf-8"),
        ("a.csv", "\ufeffq1;q2;label\r\n", '"how\r\n{n}";why {n}; "{y}" \r\n\r\n', "utf-8"),
        ("a.tsv", "label\tq1\tq2\n", "{y}\t怎么还款 {n} \t如何借款 {n}\r\n", "gb18030"),
        (
            "a.jsonl",
            "",
            '{{"q1":"how \\"label\\": {n}", "q2": "why {n} ",  "label" :{y}}}\n',
            "ascii",
        ),
    ],
)
def test_a_cleaned_text_file_differs_from_its_input_in_the_changed_labels_alone(
    tmp_path, name, header, line, encoding
):
    def content(*flipped):
        lines = (line.format(n=n, y=(n + (n in flipped)) % 2) for n in range(30))
        return (header + "".join(lines)).encode(encoding)

    (source := tmp_path / name).write_bytes(content())
    cleaned = source.with_stem("cleaned")
    lnrc.audit(source, corrections=flipping(source, 1, 10, 29), cleaned=cleaned, **QUICK)
    assert cleaned.read_bytes() == content(1, 10, 29)


def test_cleaned_json_keeps_its_nesting_and_types(tmp_path):
    items = [
        {"n": n, "left": {"name": a, "size": 1.5}, "right": {"name": b, "size": 2}}
        | {"check": {"label": bool(y)}}
        for n, (a, b, y) in enumerate(sample_rows()[:40])
    ]
    (source := tmp_path / "in.json").write_text(json.dumps(items))
    review = flipping(source, 3)
    items[3]["check"]["label"] ^= True
    for suffix in (".jsonl", ".json", ".parquet", ".xlsx", ".csv"):
        lnrc.audit(source, corrections=review, cleaned=tmp_path / f"out{suffix}", **QUICK)
        assert lnrc.check(tmp_path / f"out{suffix}").positives == sum(
            item["check"]["label"] for item in items
        )
    assert json.loads((tmp_path / "out.json").read_text()) == items
    assert " ".join(pd.read_csv(tmp_path / "out.csv")) == (
        "n left.name left.size right.name right.size check.label"
    )


def test_a_correction_reaches_the_right_pair_of_a_querys_row(tmp_path):
    frame = pd.DataFrame(
        [(f"find item {n}", f"get item {n}", f"item {n}1", f"item {n}2") for n in range(20)],
        columns=["query", "positive", "negative_1", "negative_2"],
    )
    table = lnrc.audit(frame, **QUICK).table
    assert sorted(table.row) == sorted([*range(20)] * 3)
    review = table[table.text_b == "item 72"].assign(corrected_label=1)
    lnrc.audit(frame, corrections=review, cleaned=tmp_path / "out.csv", **QUICK)
    cleaned = pd.read_csv(tmp_path / "out.csv").query("query == 'find item 7'")
    assert cleaned.label.tolist() == [1, 0, 1]
    done = lnrc.train(frame, corrections=review, method="lexical", out=tmp_path / "m")
    assert (done.review.changed, done.dev.pairs, done.train_pairs) == (1, 6, 54)


@pytest.mark.parametrize(
    ("name", "cause"), [("in.csv", "is the input"), ("a.csv", "holds the audit"), ("b", "ends in")]
)
def test_where_a_cleaned_file_may_not_go(tmp_path, name, cause):
    source = write_pairs(tmp_path / "in.csv", sample_rows()[:40])
    with pytest.raises(lnrc.InputError, match=cause):
        lnrc.audit(source, out=tmp_path / "a.csv", cleaned=tmp_path / name, **QUICK)


@pytest.mark.parametrize(
    "write",
    [
        lambda f: json.dumps({"label": "May", "data": f.to_dict("records")}, indent=1),
        lambda f: f.to_json(),
        lambda f: f.to_json(orient="split"),
        lambda f: f.to_json(orient="values"),
        lambda f: json.dumps(f.to_dict("list")),
        lambda f: f.assign(meta=[{"kind": {"label": "a b"}}] * 40).to_json(orient="records"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be"])
def test_cleaned_json_of_any_shape_differs_in_the_labels_alone(tmp_path, write, encoding):
    def saved(frame):
        return ("\ufeff" + write(frame)).encode(encoding)

    (source := tmp_path / "in.json").write_bytes(saved(FRAME))
    options = QUICK | {"label_column": "3" if write(FRAME).startswith("[[") else "label"}
    table = lnrc.audit(source, **options).table.query("row in (3, 30)")
    review = table.assign(corrected_label=1 - table.given_label)
    lnrc.audit(source, corrections=review, cleaned=tmp_path / "out.json", **options)
    mended = FRAME.assign(label=np.where(FRAME.index.isin([3, 30]), 1 - FRAME.label, FRAME.label))
    assert (tmp_path / "out.json").read_bytes() == saved(mended)


def test_a_cleared_cell_takes_back_its_own_files_verdict_and_no_other_reviewers(tmp_path):
    out = tmp_path / "a.csv"
    table = lnrc.audit(FRAME, out=out, **QUICK).table

    def judged_after(name, verdicts):
        table.assign(corrected_label=table.row.map(verdicts)).to_csv(tmp_path / name, index=False)
        found = lnrc.audit(FRAME, out=out, corrections=tmp_path / name, **QUICK).table
        return found.set_index("row").corrected_label.dropna().to_dict()

    assert judged_after("mine.csv", {1: 0, 2: 1}) == {1: 0, 2: 1}
    assert judged_after("yours.csv", {3: 1}) == {1: 0, 2: 1, 3: 1}
    assert judged_after("mine.csv", {2: 1}) == {2: 1, 3: 1}

    edited = pd.read_csv(out)
    edited.assign(corrected_label=1 - edited.corrected_label).to_csv(out, index=False)
    assert judged_after("mine.csv", {2: 1}) == {2: 0, 3: 0}


def test_a_second_value_of_an_option_is_refused(call):
    code, _, errors = call("audit", "a.csv", "--cleaned", "b.csv", "--cleaned", "c.csv")
    assert (code, "--cleaned takes one value" in errors) == (2, True)


def test_a_verdict_finds_its_pair_by_the_key_if_a_spreadsheet_has_changed_the_texts():
    review = flipping(FRAME, 3, 7).assign(text_a="#NAME?", text_b="???")
    table = lnrc.audit(FRAME[2:], corrections=review, **QUICK).table
    assert table.pair_key.str.match("p[0-9a-f]+$").all()
    assert table.corrected_label.dropna().to_dict() == (1 - FRAME.label[[3, 7]]).to_dict()


def test_a_table_without_keys_finds_damaged_texts_by_their_rows():
    frame = pd.concat(
        [
            pd.DataFrame([("0044 20", "why", 0), ("怎么 now", "how", 1)], columns=FRAME.columns),
            FRAME,
        ]
    )
    review = flipping(frame, 0, 1).sort_values("row").drop(columns="pair_key")
    table = lnrc.audit(
        frame, corrections=review.assign(text_a=["4.42E+03", "?? now"]), **QUICK
    ).table
    assert table.set_index("row").corrected_label.dropna().to_dict() == {0: 1, 1: 0}
