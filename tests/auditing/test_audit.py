import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

import lnrc
from tests.support import flipped_rows, sample_rows, write_pairs

QUICK = {"quick": True, "vector_size": 8}
ROWS, FLIPS = flipped_rows(2000, 0.2)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    lnrc.audit(write_pairs(folder / "pairs.csv", ROWS), out=folder / "audit.csv", **QUICK)
    return folder


@pytest.mark.slow
def test_planted_flips_come_first_and_their_rate_is_estimated(audited):
    audit = lnrc.audit(audited / "pairs.csv", model={"hidden": 8}, epochs=2, vector_size=8)
    table = audit.table
    assert " ".join(table.columns) == (
        "row text_a text_b given_label predicted_label label_quality is_label_issue reason "
        "review_order review_weight pair_key corrected_label"
    )
    assert table.label_quality.is_monotonic_increasing
    assert table.sort_values("row")[["text_a", "text_b", "given_label"]].to_numpy().tolist() == [
        *map(list, ROWS)
    ]
    assert average_precision_score(FLIPS[table.row], -table.label_quality) > 0.55
    flagged = FLIPS[table.row[table.is_label_issue]]
    assert 2 * flagged.sum() / (len(flagged) + FLIPS.sum()) > 0.5
    assert audit.flag_precision[0] < flagged.mean() < audit.flag_precision[1]
    assert audit.estimated_noise_rate == pytest.approx(0.2, abs=0.05)
    assert table.is_label_issue.equals(table.given_label != table.predicted_label)
    assert table.reason[0].endswith("training dynamics; cross-fitted model")
    assert table.reason.iloc[-1] == "none"


@pytest.mark.slow
def test_clean_labels_may_all_be_right_but_repeats_and_triangles_are_named(tmp_path):
    a, b, c = (f"how do i buy {word} car ?" for word in ("one", "some", "any"))
    planted = [(a, b, 1), (b, c, 1), (a, c, 0), (*sample_rows()[0][1::-1], 1 - sample_rows()[0][2])]
    audit = lnrc.audit(write_pairs(tmp_path / "a.csv", [*sample_rows()[:2000], *planted]), **QUICK)
    table = audit.table.set_index("row")
    assert audit.noise_rate_interval[0] == 0
    assert "broken triangle" in table.reason[2002]
    assert table.reason[[0, 2003]].str.startswith("contradictory repeat").all()
    assert table.is_label_issue[[0, 2003]].tolist() == [False, True]
    assert {2000, 2001, 2002} & set(table.index[:10])


def test_errors_that_follow_word_overlap_are_found_less_well(audited, tmp_path):
    def overlap(a, b):
        return len(set(a.split()) & set(b.split())) / len(set(a.split()) | set(b.split()))

    rows = [(a, b, int(overlap(a, b) > 0.45)) for a, b, _ in ROWS]
    wrong = pd.Series(
        [ruled[2] != true[2] for ruled, true in zip(rows, sample_rows(), strict=False)]
    )
    audit = lnrc.audit(write_pairs(tmp_path / "a.csv", rows), **QUICK)
    assert wrong.mean() > 0.15
    assert audit.estimated_noise_rate < 0.05
    assert audit.noise_rate_interval[0] < wrong.mean()


@pytest.mark.slow
def test_an_encoder_joins_the_label_model_and_is_advised_where_absent(audited, tiny_encoder):
    small = {"model": {"hidden": 8}, "epochs": 1, "vector_size": 8}
    audit = lnrc.audit(audited / "pairs.csv", encoder=tiny_encoder, **small)
    assert audit.table.reason.str.contains("sentence encoder").any()
    assert (audit.advice, audit.estimated_noise_rate) == (None, pytest.approx(0.2, abs=0.05))
    plain = lnrc.audit(write_pairs(audited / "few.csv", ROWS[:100]), **QUICK)
    assert plain.advice.endswith("all-MiniLM-L6-v2")
    assert "a hard pair looks like a wrong label" in audit.caveat
    chinese = [(f"怎么{a}", f"如何{b}", int(a == b)) for a in "天地人山" for b in "天地人山"]
    assert "multilingual" in lnrc.audit(write_pairs(audited / "zh.csv", chinese), **QUICK).advice


@pytest.mark.slow
def test_a_users_own_probabilities_are_a_signal(audited, caplog):
    frame = pd.DataFrame(ROWS, columns=["q1", "q2", "label"])
    truth = frame.label ^ FLIPS
    frame["P match"] = expit(4 * truth - 2 + np.random.RandomState(0).normal(size=2000))
    alone = pd.read_csv(audited / "audit.csv")
    table = lnrc.audit(frame, probabilities="p_match", **QUICK).table
    gain = [average_precision_score(FLIPS[t.row], -t.label_quality) for t in (alone, table)]
    assert gain[1] > max(0.95, gain[0] + 0.1)
    assert "given probabilities" in table.reason.iloc[0]
    assert not caplog.records
    for wrong, message in ((frame.label * 0.3, "nearly every label"), (1 - truth, "is lower for")):
        with pytest.raises(lnrc.InputError, match=message):
            lnrc.audit(frame.assign(p=wrong), probabilities="p", **QUICK)
    with pytest.raises(lnrc.InputError, match=r"row 0 has '1\.5'"):
        lnrc.audit(frame.assign(p=1.5), probabilities="p", **QUICK)
    with pytest.raises(lnrc.InputError, match="Unknown column 'q'"):
        lnrc.audit(frame, probabilities="q", **QUICK)


def test_ids_rejected_rows_and_markup(tmp_path):
    odd = [("=HYPERLINK(1)", "<script>x</script>", 1), ("=HYPERLINK(1)", "<script>x</script>", 0)]
    frame = pd.DataFrame([*ROWS[:98], *odd], columns=["q1", "q2", "label"]).astype(
        {"label": object}
    )
    frame.loc[3, "label"] = "maybe"
    frame.insert(0, "id", [f"p{n}" for n in range(100)])
    lnrc.audit(frame, out=tmp_path / "audit.csv", **QUICK)
    table = pd.read_csv(tmp_path / "audit.csv")
    assert sorted(table.row) == [n for n in range(100) if n != 3]
    assert table.id.tolist() == [f"p{row}" for row in table.row]
    assert "'=HYPERLINK(1)" in table.text_a.tolist()
    assert "<script>x" not in (tmp_path / "audit.html").read_text()


def reviewed(audited, count=100):
    table = pd.read_csv(audited / "audit.csv")
    table.loc[: count - 1, "corrected_label"] = [sample_rows()[row][2] for row in table.row[:count]]
    return table


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_csv(path, index=False),
        lambda table, path: table[:150][::-1].to_csv(
            path, sep=";", decimal=",", encoding="utf-8-sig"
        ),
        lambda table, path: table.to_excel(path, engine="openpyxl"),
    ],
    ids=["csv", "sorted and cut", "xlsx"],
)
@pytest.mark.slow
def test_corrections_reach_the_training(audited, tmp_path, save):
    table, path = reviewed(audited), tmp_path / "review.xlsx"
    save(table, path)
    wrong = FLIPS[table.row[:100]]
    options = {
        "method": "lexical",
        "vector_size": 8,
        "out": tmp_path / "m",
    }
    done = lnrc.train(audited / "pairs.csv", corrections=path, **options)
    assert (done.review.reviewed, done.review.changed, done.review.precision) == (
        100,
        wrong.sum(),
        wrong.mean(),
    )

    assert done.estimated_noise_rates == pytest.approx([0.2 - wrong.sum() / 2000] * 2, abs=0.05)


@pytest.mark.slow
def test_a_whole_review_gives_the_model_of_the_clean_labels(audited, tmp_path):
    clean = write_pairs(tmp_path / "clean.csv", sample_rows()[:2000])
    test = write_pairs(tmp_path / "test.csv", sample_rows()[2000:3000])
    options = {"method": "lexical", "vector_size": 8, "dev": test, "out": tmp_path / "m"}
    mended = lnrc.train(audited / "pairs.csv", corrections=reviewed(audited, 2000), **options)
    noisy, by_hand = (lnrc.train(each, **options).dev for each in (audited / "pairs.csv", clean))
    assert mended.dev.average_precision == pytest.approx(by_hand.average_precision, abs=0.003)
    assert mended.dev.average_precision > noisy.average_precision + 0.005


def test_a_workbook_keeps_texts_as_text_and_is_read_back(tmp_path):
    rows = [*ROWS[:60], ("=1+1", "怎么\x07还款", 1)]
    frame = pd.DataFrame(rows, range(100, 161), ["q1", "q2", "label"])
    table = lnrc.audit(frame, out=tmp_path / "a.xlsx", **QUICK).table
    assert table.text_a.equals(frame.q1[table.index])
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    (row,) = (cells for cells in book.active.rows if cells[0].value == 60)
    assert (row[1].value, row[1].data_type) == ("=1+1", "s")
    row[-1].value = 0
    book.save(tmp_path / "a.xlsx")
    assert lnrc.audit(frame, out=tmp_path / "a.xlsx", **QUICK).review.changed == 1


def test_a_review_may_gain_a_title_and_have_its_accents_decomposed(tmp_path):
    pairs = write_pairs(tmp_path / "a.csv", [("which café ?", "what café ?", 1), *ROWS[:30]])
    review = lnrc.audit(pairs, **QUICK).table.query("row == 0").assign(corrected_label=0)
    text = "Checked on Monday\n\n" + unicodedata.normalize("NFD", review.to_csv(index=False))
    (tmp_path / "audit.csv").write_text(text)
    assert lnrc.audit(pairs, out=tmp_path / "audit.csv", **QUICK).review.changed == 1


def test_a_correction_never_lands_on_a_neighbour_with_the_same_first_text(tmp_path):
    rows = [
        ("怎么修改密码", f"怎么{word}", n % 2) for n, word in enumerate("天地人山水火木金土日月星")
    ]
    table = lnrc.audit(write_pairs(tmp_path / "a.csv", rows), **QUICK).table
    review = table[table.row == 3].assign(corrected_label=0)
    moved = lnrc.audit(write_pairs(tmp_path / "b.csv", rows[1:]), corrections=review, **QUICK).table
    assert moved.dropna(subset="corrected_label").text_b.tolist() == [rows[3][1]]
    for given in (review, review.drop(columns="pair_key")):
        gone = lnrc.audit(write_pairs(tmp_path / "c.csv", rows[4:]), corrections=given, **QUICK)
        assert gone.review is None


@pytest.mark.slow
def test_a_second_audit_keeps_the_reviewers_work_and_reports_its_precision(audited, tmp_path):
    table, out = reviewed(audited, 30), tmp_path / "audit.csv"
    table.loc[500, "My notes"] = "ask again"
    table.rename(columns={"corrected_label": "Corrected_Label"}).to_csv(out, index=False)
    audit = lnrc.audit(audited / "pairs.csv", out=out, **QUICK)
    assert audit.review.precision == FLIPS[table.row[:30]].mean()
    kept = ["corrected_label", "review_order", "My notes"]
    before, after = (each.set_index("row")[kept].sort_index() for each in (table, pd.read_csv(out)))
    assert after.equals(before)
    assert lnrc.audit(audited / "pairs.csv", out=out, **QUICK).review == audit.review
    with pytest.raises(lnrc.InputError, match="may hold a review"):
        lnrc.predict("model", audited / "pairs.csv", out=out)
    with pytest.raises(lnrc.InputError, match=r"another file's review.*To keep what is in it"):
        lnrc.audit(write_pairs(tmp_path / "other.csv", sample_rows()[3000:3100]), out=out, **QUICK)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(corrected_label="wrong"), "'wrong' is not a label"),
        (
            lambda table: table.assign(text_a=table.text_a + " and more").drop(columns="pair_key"),
            "Give the file that was audited",
        ),
        (lambda table: table.drop(columns="row"), "no column row"),
        (lambda table: pd.concat([table, table.assign(corrected_label=1)]), "both labels"),
    ],
)
def test_a_faulty_review_is_refused(audited, tmp_path, change, message):
    change(reviewed(audited)).to_csv(tmp_path / "review.csv", index=False)
    with pytest.raises(lnrc.InputError, match=message):
        lnrc.train(audited / "pairs.csv", corrections=tmp_path / "review.csv", out=tmp_path / "m")
