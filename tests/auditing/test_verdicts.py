"""Verdicts from several files, on inputs that change, and as the release stored them."""

import shutil

import pandas as pd
import pytest

import lnrc
from tests.support import ROOT, sample_rows

QUICK = {"quick": True, "vector_size": 2}
FRAME = pd.DataFrame(sample_rows()[:30], columns=["q1", "q2", "label"])


@pytest.fixture(scope="module")
def blank():
    return lnrc.audit(FRAME, **QUICK).table.sort_index()


def judged(source=FRAME, **options):
    table = lnrc.audit(source, **QUICK, **options).table
    return table.set_index("row").corrected_label.dropna().to_dict()


def typed(table, path, verdicts):
    table.assign(corrected_label=table.row.map(verdicts)).to_csv(path, index=False)
    return path


def downloaded(table, path, row, value, time):
    event = {"corrected_label": value, "verdict_history": f"{value} at {time}T00:00:00.000Z"}
    table[table.row == row].assign(**event).to_csv(path, index=False)
    return path


def test_several_files_count_by_their_times_and_a_disagreement_is_named(blank, tmp_path, call):
    FRAME.to_csv("pairs.csv", index=False)
    downloaded(blank, "new.csv", 4, 0, "2020-02-02")
    downloaded(blank, "old.csv", 4, 1, "2020-01-01")
    typed(blank, "sheet.csv", {7: 1})
    files = [word for name in ("new", "old", "sheet") for word in ("--corrections", f"{name}.csv")]
    for command in (["audit", "--quick"], ["train", "--method", "lexical"]):
        code, said, errors = call(*command, "pairs.csv", *files)
        assert (code, "Pairs reviewed: 2;" in said, errors.count("disagree")) == (0, True, 1)
        assert "row 4: 0 at 2020-02-02T00:00:00.000Z read in new.csv" in errors
    table = pd.read_csv("audit.csv").dropna().set_index("row").sort_index()
    assert table.corrected_label.to_dict() == {4: 0, 7: 1}
    assert table.corrected_in.tolist() == ["new.csv", "sheet.csv"]


def test_an_edit_counts_once_and_again_when_it_changes(blank, tmp_path):
    out, mine, yours = (tmp_path / name for name in ("a.csv", "mine.csv", "yours.csv"))
    assert judged(out=out, corrections=typed(blank, mine, {1: 1})) == {1: 1}
    assert judged(out=out, corrections=[typed(blank, yours, {1: 0}), mine]) == {1: 0}
    assert judged(out=out, corrections=typed(blank, mine, {})) == {1: 0}
    # A copy of the table, in which a verdict is changed and then changed back.
    copy = pd.read_csv(out)
    for value in (1, 0):
        assert judged(out=out, corrections=typed(copy, mine, {1: value})) == {1: value}
    assert judged(out=out, corrections=typed(copy, tmp_path / "emptied.csv", {})) == {1: 0}
    older = downloaded(blank, mine, 1, 1, "2020-01-01")
    assert judged(corrections=[typed(pd.read_csv(out), out, {}), older]) == {}


def test_an_edit_beats_a_verdict_from_a_clock_that_is_ahead(blank, tmp_path):
    out, ahead = tmp_path / "a.csv", downloaded(blank, tmp_path / "b.csv", 1, 1, "2999-01-01")
    judged(out=out, corrections=ahead)
    typed(pd.read_csv(out), out, {1: 0})
    assert judged(out=out, corrections=ahead) == judged(out=out, corrections=[ahead, out]) == {1: 0}
    assert judged(corrections=[ahead, out]) == {1: 0}


def test_a_table_with_its_headings_as_words_keeps_its_verdicts(blank, tmp_path):
    table = blank.assign(corrected_label=blank.row.map({2: 0}))
    table.rename(columns=lambda name: name.replace("_", " ").title()).to_csv(tmp_path / "a.csv")
    assert judged(out=tmp_path / "a.csv") == {2: 0}


def test_a_deleted_rows_verdict_and_note_come_back_with_it(blank, tmp_path, caplog):
    out = typed(blank.assign(note=blank.row.map({3: "ask"})), tmp_path / "a.csv", {3: 1, 5: 0})
    for _ in range(2):
        assert judged(FRAME.drop(3), out=out) == {4: 0}
    assert "lacks their pairs: 1 (row 3 of" in caplog.text
    assert judged(out=out) == {3: 1, 5: 0}
    assert pd.read_csv(out).set_index("row").note.dropna().to_dict() == {3: "ask"}
    assert not (tmp_path / "a.unmatched.csv").exists()


@pytest.mark.parametrize("twin", ["how do i see the polish shop ?", "how do i see it", "A13"])
@pytest.mark.parametrize("text", ["how do i see the Polish shop ?", "A12"])
def test_a_deleted_rows_verdict_stays_off_the_row_that_takes_its_place(text, twin):
    rows = pd.DataFrame([(each, "what is wax", 0) for each in (text, twin)], columns=FRAME.columns)
    frame = pd.concat([rows, FRAME])
    review = lnrc.audit(frame, **QUICK).table.query("row == 0").assign(corrected_label=1)
    assert judged(frame[1:], corrections=review) == {}
    if text.lower() != twin:
        assert judged(frame[1:], corrections=review.drop(columns="pair_key")) == {}


def test_every_row_that_the_cleaned_file_changes_is_counted(tmp_path):
    frame = pd.concat([FRAME, FRAME[:3], FRAME[:3].assign(label=1 - FRAME.label[:3])])
    table = lnrc.audit(frame, **QUICK).table.query("row < 3")
    review = table.assign(corrected_label=table.given_label ^ (table.row == 2))
    audit = lnrc.audit(frame, corrections=review, cleaned=tmp_path / "out.csv", **QUICK)
    changed = pd.read_csv(tmp_path / "out.csv").label != frame.label.to_numpy()
    assert (audit.review.reviewed, audit.review.changed, changed.sum()) == (3, 4, 4)
    trained = lnrc.train(frame, corrections=review, method="lexical", out=tmp_path / "m")
    assert trained.review.changed == 4


@pytest.mark.parametrize(
    ("values", "options", "written"),
    [
        (["related", "other", "duplicate"], {"positive_label": "duplicate"}, "duplicate"),
        (["other", "exact", "near"], {"positive_label": ["exact", "near"]}, "other"),
        ([0.5, 2.0, 4.5], {"threshold": 3}, 4.5),
    ],
)
@pytest.mark.parametrize("suffixes", [".csv .csv", ".jsonl .jsonl", ".jsonl .parquet"])
def test_no_class_or_grade_is_made_up(tmp_path, values, options, written, suffixes):
    source, cleaned = (tmp_path / (n + s) for n, s in zip("ab", suffixes.split(), strict=True))
    frame = FRAME.assign(label=values * 10)
    source.write_text(
        frame.to_csv(index=False)
        if "csv" in suffixes
        else frame.to_json(orient="records", lines=True)
    )
    table = lnrc.audit(source, **QUICK, **options).table.sort_values("row")
    assert table.label.astype(type(written)).tolist() == values * 10
    review = table[:3].assign(corrected_label=1 - table.given_label[:3])
    lnrc.audit(source, corrections=review, cleaned=cleaned, **QUICK, **options)
    again = lnrc.audit(cleaned, **QUICK, **options).table.sort_values("row")
    assert again.given_label.tolist() == [*review.corrected_label, *table.given_label[3:]]
    assert again.label[3:].tolist() == table.label[3:].tolist()
    vague = "judged match" if written == "other" else "judged no match"
    assert sorted(again.label[:3]) == sorted([str(written)] * 2 + [vague])


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A review by the release: `first.csv` is audited, and row 4 is then edited in the table."""
    shutil.copytree(ROOT / "tests/auditing/released/in-use", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return {0: 1, 28: 1, 1: 1, 2: 1, 3: 1, 4: 0, 24: 1, 26: 1, 27: 0}


@pytest.mark.parametrize("name", ["audit.csv", "audit.xlsx", "saved.csv", "saved.xlsx"])
def test_the_releases_tables_still_count(released, name):
    pd.read_excel("audit.xlsx")[::-1].to_csv("saved.csv", sep=";", decimal=",", encoding="utf-16")
    pd.read_csv("audit.csv").to_excel("saved.xlsx")
    assert judged("pairs.csv", corrections=name) == judged("pairs.csv", out=name) == released


def test_the_releases_downloads_count_once_and_find_a_cut_text_that_has_moved(released, tmp_path):
    second = {**released, 1: 0, 5: 1}
    del second[2]
    # Row 4 is in it only because its page showed the table's verdict, which is now outdated.
    assert judged("pairs.csv", out="audit.csv", corrections="second.csv") == second
    assert judged("pairs.csv", out="audit.csv", corrections="first.csv") == second | {4: 1}
    newer = downloaded(pd.read_csv("audit.csv"), "newer.csv", 5, 0, "2020-01-01")
    moved = judged(pd.read_csv("pairs.csv")[1:-1], corrections=[newer, "second.csv"])
    assert moved == {row - 1: label for row, label in (second | {4: 1, 5: 0}).items() if row % 28}
