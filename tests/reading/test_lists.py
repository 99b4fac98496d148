"""Reading a list of single texts, as people save and type one."""

import json

import pandas as pd
import pytest

import lnrc
from lnrc.config.dataset import ListOptions
from lnrc.reading.lists import read_lists

TEXTS = [
    "How, then, do I pay?",
    '"Refund" or return; which?',
    "iPhone 12",
    "=1+1, really",
    "怎么还款",
]
TABLE = pd.DataFrame({"id": [*"abcde"], "Question": TEXTS, "votes": range(5)})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.txt", top + "\n".join(TEXTS)) for top in ("", "Questions\n", "product_name\n")),
        ("a.txt", "\ufeff" + "\r\n\r\n".join(TEXTS)),
        ("a.csv", TABLE.to_csv(index=False)),
        ("a.csv", "Questions of May\n\n" + TABLE.to_csv(sep=";")),
        ("a.csv", TABLE[["Question"]].to_csv(index=False)),
        ("a.csv", TABLE[["Question"]].to_csv(index=False, header=False)),
        ("a.csv", "\n".join(["text", *TEXTS])),
        ("a.csv", "Questions of May\n\n" + TABLE[["Question"]].to_csv(index=False)),
        ("a.json", json.dumps(TEXTS)),
        ("a.jsonl", "\n".join(map(json.dumps, TEXTS))),
        ("a.csv", pd.DataFrame({"Customer": "Ann", "Complaint": TEXTS}).to_csv(index=False)),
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
    ids=range(19),
)
def test_a_list_is_read_however_it_is_saved(tmp_path, name, content):
    (tmp_path / name).write_text(content, newline="")
    (found,) = read_lists([tmp_path / name], ListOptions())
    assert (found.texts, [*found.columns.row]) == (TEXTS, [*range(5)])


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a.csv", ["Lost card", "Reset it", "Forgot username", "Change name", "Pay"]),
        *(("a.txt", [top, "Delete"]) for top in ("Forgot username", "Title", "Name", "Subject")),
        ("a.csv", [f"{number} High Street, Town{number}" for number in range(20)]),
        *((n, [f"{k}, High Street" for k in (12, 45, 7, 8)]) for n in ("a.txt", "a.csv")),
        ("a.txt", [f"{number},High Street,Leeds" for number in range(20)]),
        ("a.txt", ["1,000 screws", "2,500 nails", "3,000 bolts"]),
        ("a.txt", ["Rose Cottage, Mill Lane", "12, Rename", "7, Title Road", "9, High Street"]),
        *((n, [top, "Pay", "Log in"]) for n in ("a.txt", "a.csv") for top in ("Rename", "context")),
    ],
)
def test_no_text_is_taken_for_a_header_or_cut_at_its_comma(tmp_path, name, texts):
    (tmp_path / name).write_text("\n".join(texts))
    assert read_lists([tmp_path / name], ListOptions())[0].texts == texts


def test_an_odd_item_of_a_json_array_costs_no_other(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([TEXTS[0], 5, ["nested"], TEXTS[1]]))
    (found,) = read_lists([tmp_path / "a.json"], ListOptions())
    assert (found.texts, len(found.table)) == ([TEXTS[0], "5", TEXTS[1]], 4)


def test_json_lines_below_a_comment_are_not_plain_lines(tmp_path):
    (tmp_path / "a.jsonl").write_text("// May\n" + TABLE.to_json(orient="records", lines=True))
    assert read_lists([tmp_path / "a.jsonl"], ListOptions())[0].texts == TEXTS


def test_a_workbook_of_one_column_is_a_list(tmp_path):
    pd.DataFrame({"text": TEXTS[:3]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read_lists([tmp_path / "a.xlsx"], ListOptions())[0].texts == TEXTS[:3]


def test_a_customers_name_is_not_taken_for_the_text():
    frame = pd.DataFrame({"customer_name": [f"A B{n}" for n in range(5)], "complaint": TEXTS})
    with pytest.raises(lnrc.InputError, match="--text-column"):
        read_lists([frame], ListOptions())


def test_a_blank_column_of_texts_is_not_replaced_by_another():
    frame = pd.DataFrame({"question": "", "owner": ["Support team", "Sales team"]})
    with pytest.raises(lnrc.InputError, match="--text-column"):
        read_lists([frame], ListOptions())
    assert read_lists([TABLE.assign(text="")], ListOptions())[0].texts == TEXTS


def test_two_lists_need_not_have_the_same_columns():
    asked, known = TABLE[["Question"]], pd.DataFrame({"sku": [*"vwxyz"], "a": TEXTS, "b": "No, no"})
    for name in ("a", "Question,a"):
        one, other = read_lists([asked, known], ListOptions(text_column=name, id_column="sku"))
        assert (one.texts, "id" in one.columns) == (TEXTS, False)
        assert (other.texts, [*other.columns.id]) == (TEXTS, [*"vwxyz"])
    with pytest.raises(lnrc.InputError, match="Unknown column 'c'"):
        read_lists([asked, known], ListOptions(text_column="c"))


@pytest.mark.parametrize("name", ["ticket_id", "Ticket ID", "TicketId", "Ticket No.", "Ticket #"])
def test_an_id_is_found_by_its_name_if_no_two_rows_share_one(tmp_path, name):
    table = pd.DataFrame({"user_id": "u1", "paid": range(5), name: [*"abcde"], "Question": TEXTS})
    table.to_csv(tmp_path / "a.csv", index=False)
    (found,) = read_lists([tmp_path / "a.csv"], ListOptions())
    assert [*found.columns] == ["row", "id", "text", "user_id", "paid"]
    assert [*found.columns.id] == [*"abcde"]


def test_fields_are_joined_with_a_plus(tmp_path):
    (tmp_path / "a.csv").write_text("Head,Detail,text\nLost card,Since May,x\n,Only this,y\n,,z\n")
    (found,) = read_lists([tmp_path / "a.csv"], ListOptions(text_column="head+detail"))
    assert found.texts == ["Lost card Since May", "Only this"]
    assert ([*found.columns.input_text], len(found.table)) == (["x", "y", "z"], 3)
    with pytest.raises(lnrc.InputError, match="Unknown column 'body'"):
        read_lists([tmp_path / "a.csv"], ListOptions(text_column="head+body"))


def test_a_malformed_record_is_reported_with_its_cause(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("id,text,note\n1,How do I pay?,x\n2,Where is my order?\n")
    [found] = read_lists([tmp_path / "a.csv"], ListOptions())
    assert (found.texts, len(found.table)) == (["How do I pay?"], 2)
    assert "line 3: 2 fields where 3 are expected" in caplog.text
