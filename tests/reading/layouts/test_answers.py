"""A label is what people answered, whatever else an export carries."""

import json

import pandas as pd
import pytest

import lnrc
from tests.support import SHARED, needs_shared, read_content, rows_of, sample_rows, zipped

ROWS = list(sample_rows()[:24])


def lines(records):
    return "\n".join(map(json.dumps, records))


def table(records, **options):
    return pd.DataFrame(records).to_csv(index=False, **options)


def doccano(rows, **more):
    return [
        {"id": n, "text": a, "other": b, "label": ["Duplicate" if y else "Not duplicate"]}
        | {"Comments": []}
        | {name: value(y) for name, value in more.items()}
        for n, (a, b, y) in enumerate(rows)
    ]


def test_none_is_a_class_among_words_and_no_verdict_beside_yes_and_no(tmp_path):
    def read(words, positive):
        rows = [{"q1": a, "q2": b, "label": words[n % 3]} for n, (a, b, _) in enumerate(ROWS)]
        return read_content(tmp_path, table(rows), positive_label=positive)

    three = read(["duplicate", "related", "none"], "duplicate")
    assert three.labels.tolist() == [1, 0, 0] * 8
    assert three.layout.describe_labels() == "a match: 'duplicate'; no match: 'related', 'none'"
    assert read(["duplicate", "related", "none"], ["duplicate", "Related"]).labels.sum() == 16
    assert read(["1", "0", "None"], "0").no_verdict == 8


def test_a_misspelt_one_of_several_positive_labels_is_refused(tmp_path):
    words = ["other", "same", "duplicate"]
    rows = ({"q1": a, "q2": b, "label": words[n % 3]} for n, (a, b, _) in enumerate(ROWS))
    (tmp_path / "a").write_text(table(rows))
    with pytest.raises(lnrc.InputError, match="Did you mean 'duplicate'"):
        lnrc.check(tmp_path / "a", positive_label=["same", "dupliate"])


@pytest.mark.parametrize("write", [lines, table])
def test_doccano_gives_the_annotation_and_not_the_imported_label(tmp_path, write):
    records = doccano(ROWS, is_duplicate=lambda y: 1 - y)
    assert rows_of(read_content(tmp_path, write(records))) == ROWS


def test_doccanos_file_for_each_member_is_one_set_of_votes(tmp_path):
    contrary = [(a, b, 1 - y) for a, b, y in ROWS]
    members = {"a.jsonl": contrary, "b.jsonl": ROWS, "c.jsonl": ROWS}
    archive = zipped({name: lines(doccano(rows)) for name, rows in members.items()})
    assert rows_of(read_content(tmp_path, archive)) == ROWS


@pytest.mark.parametrize("answers", [("A", "B"), (1, 5), ("Different", "Same")])
def test_flat_label_studio_asks_if_the_label_may_be_imported(tmp_path, answers):
    export = table(
        {"id": n, "q1": a, "q2": b, "label": 1 - y, "choice": answers[y]}
        | {"annotation_id": n, "annotator": 1}
        for n, (a, b, y) in enumerate(ROWS)
    )
    with pytest.raises(lnrc.InputError, match="which of label, choice holds people's answers"):
        read_content(tmp_path, export)
    told = read_content(tmp_path, export, label_column="choice", positive_label=answers[1])
    assert rows_of(told) == ROWS


@pytest.mark.parametrize(
    "shown",
    [
        lambda a, b: {"accept": {"text": a}, "reject": {"text": b}, "_task_hash": 1},
        lambda a, b: {"removed": a, "added": b, "text": "a note here", "_task_hash": 1},
        lambda a, b: {"text_a": a, "text_b": b, "label": "DUPLICATE"},
    ],
)
def test_prodigys_diff_tasks_and_those_without_hashes(tmp_path, shown):
    tasks = [shown(a, b) | {"answer": "accept" if y else "reject"} for a, b, y in ROWS]
    assert rows_of(read_content(tmp_path, lines(tasks))) == ROWS


def test_a_label_of_one_value_never_hides_the_verdicts(tmp_path):
    def export(words):
        return table({"q1": a, "q2": b, "label": "match", "review": words[y]} for a, b, y in ROWS)

    assert rows_of(read_content(tmp_path, export(["Reject", "Accept"]))) == ROWS
    with pytest.raises(lnrc.InputError, match="review may hold the verdicts"):
        read_content(tmp_path, export(["no", "yes"]))


@pytest.mark.parametrize(
    "names",
    [
        ["Input.s1", "Input.s2", "Answer.same", "AssignmentStatus"],
        ["INPUT:first", "INPUT:second", "OUTPUT:verdict", "ASSIGNMENT:status"],
    ],
)
def test_a_crowds_rejected_assignments_do_not_count(tmp_path, names):
    votes = [(a, b, 1 - y, "Rejected") for a, b, y in ROWS] * 2
    votes += [(a, b, y, "Approved") for a, b, y in ROWS]
    export = table((dict(zip(names, vote, strict=True)) for vote in votes), sep="\t")
    assert rows_of(read_content(tmp_path, export)) == ROWS


@pytest.mark.parametrize("between", ["\n", "\\n", " [SEP] "])
def test_both_texts_in_one_cell(tmp_path, between):
    records = [{"id": n, "Text": a + between + b, "Score": y} for n, (a, b, y) in enumerate(ROWS)]
    assert rows_of(read_content(tmp_path, table(records), threshold=0.5)) == ROWS


def test_dedupes_training_file_is_read_and_xml_is_named(tmp_path):
    def pairs(label):
        own = (row for row in ROWS if row[2] == label)
        return [[{"name": a, "town": "x y"}, {"name": b, "town": None}] for a, b, _ in own]

    found = read_content(tmp_path, json.dumps({"distinct": pairs(0), "match": pairs(1)}))
    assert sorted(rows_of(found)) == sorted((f"{a} x y", b, y) for a, b, y in ROWS)
    with pytest.raises(lnrc.InputError, match=r"It is XML\. Convert it to CSV"):
        read_content(tmp_path, '<?xml version="1.0"?>\n<pairs/>')


@pytest.mark.parametrize(
    "write",
    [
        lambda y: [{"same": {"yes": y, "no": not y}}],
        lambda y: {"no": not y, "yes": y},
        lambda y: [{"yes": {"on": y}, "no": {"on": not y}}],
    ],
    ids=["a group of buttons", "bare", "a name each"],
)
def test_of_mturks_radio_buttons_the_one_that_is_on_is_the_vote(tmp_path, write):
    rows = [
        {
            "Input.a": a,
            "Input.b": b,
            "WorkerId": who,
            "Answer.taskAnswers": json.dumps(write(y > 0)),
        }
        for a, b, y in ROWS
        for who in ("ana", "ben")
    ]
    found = read_content(tmp_path, table(rows))
    assert (rows_of(found), len(found.votes.labels)) == (ROWS, 2 * len(ROWS))


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("several_match_labels.tsv", {"positive_label": ["4", "4<", "4>", "4s"]}, (32, 16)),
        ("toloka_links.tsv", {"positive_label": "OK"}, (30, 13)),
        ("mturk_votes.csv", {}, (14, 6)),
        ("one_cell.csv", {"threshold": 0.5}, (30, 12)),
    ],
)
def test_the_shared_cases(name, options, expected):
    found = lnrc.check(SHARED / "cases" / name, **options)
    assert (found.pairs, found.positives) == expected
