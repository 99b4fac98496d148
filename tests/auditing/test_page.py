"""A review on the audit's page, in a real browser."""

import json
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import lnrc
from tests.browser import stalling
from tests.support import ROOT, flipped_rows, write_pairs

pytestmark = pytest.mark.slow
QUICK = {"quick": True, "vector_size": 8}
ODD = '=1+1, "</script><img src=x onerror=alert(1)>"\n怎么还款', "怎么借款 1"
ROWS = [(*ODD, 1), *flipped_rows(150, 0.2)[0]]


class Reviewer:
    def __init__(self, page, folder, rows=ROWS):
        self.page, self.folder, self.faults = page, folder, []
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("request", lambda sent: sent.url.startswith("file:") or self.faults.append(sent))
        self.audit(rows)
        self.order = self.table.sort_values("review_order").text_a.tolist()

    def audit(self, rows=ROWS, **options):
        """Audit, and open the new page. Returns the table's verdicts by their first texts."""
        pairs, out = write_pairs(self.folder / "pairs.csv", rows), self.folder / "audit.csv"
        self.table = lnrc.audit(pairs, out=out, **QUICK, **options).table
        self.page.goto(out.with_suffix(".html").as_uri())
        return self.table.set_index("text_a").corrected_label.dropna().to_dict()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def download(self):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download").click()
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        return path

    def revisit(self, text):
        self.page.select_option("#filter", "reviewed")
        self.page.locator("#list button", has_text=text).click()

    def has_reviewed(self, count):
        expect(self.page.locator("#progress")).to_have_text(
            re.compile(f"^{count} of .* pairs reviewed")
        )


@pytest.mark.parametrize("width", [1280, 390])
def test_two_rounds_with_a_change_and_a_take_back(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    reviewer = Reviewer(page, tmp_path)
    first, second, third, fourth = reviewer.order[:4]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for part in ("#texts", "#verdicts"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    reviewer.press("1", "0", "1")
    downloaded = reviewer.download()
    reviewer.revisit(first)
    reviewer.press("0")
    assert reviewer.audit(corrections=downloaded) == {first: 1, second: 0, third: 1}
    reviewer.press("0")
    reviewer.revisit(third)
    reviewer.press("Delete")

    # A new row moves every other, and no verdict since the download is lost.
    rows = [("a new question ?", "a newer one ?", 0), *ROWS]
    reviewer.audit(rows)
    expected = {first: 0, second: 0, fourth: 0}
    options = {"corrections": reviewer.download(), "cleaned": tmp_path / "cleaned.csv"}
    assert reviewer.audit(rows, **options) == expected
    reviewer.has_reviewed(3)
    judged = {(r.text_a, r.text_b): r.corrected_label for r in reviewer.table.dropna().itertuples()}
    labels = pd.read_csv(tmp_path / "cleaned.csv").label.tolist()
    assert labels == [judged.get((a, b), label) for a, b, label in rows]
    assert reviewer.faults == []


def test_no_verdict_is_invented_or_erased_by_a_slip(page, tmp_path):
    reviewer = Reviewer(page, tmp_path)
    for _ in range(5):
        page.keyboard.down("1")
    page.keyboard.up("1")
    reviewer.has_reviewed(1)
    reviewer.press("Backspace")
    reviewer.has_reviewed(0)
    expect(page.locator("#texts")).to_contain_text(reviewer.order[0])
    page.evaluate("scrollTo(0, 3000)")
    reviewer.press("1")
    expect(page.locator("#texts")).to_be_in_viewport()
    page.locator("#verdicts").get_by_text("No match").dblclick()
    reviewer.press("Space")
    page.get_by_role("searchbox").press_sequentially("10")
    reviewer.has_reviewed(1)


def test_texts_stay_text_and_a_later_edit_of_the_table_wins(page, tmp_path):
    reviewer = Reviewer(page, tmp_path)
    page.get_by_role("searchbox").fill("还款")
    assert page.locator("#texts div").all_text_contents() == [*ODD]
    assert page.locator("#texts div").last.locator("mark").all_inner_texts() == ["借"]
    page.locator("#verdicts").get_by_text("No match").click()
    review = reviewer.download()
    assert "'=1+1" in review.read_text()
    done = lnrc.train(
        tmp_path / "pairs.csv", corrections=review, method="lexical", out=tmp_path / "m"
    )
    assert (done.review.reviewed, done.review.changed, reviewer.faults) == (1, 1, [])

    table = reviewer.table
    table.assign(corrected_label=table.row.map({0: 1})).to_csv(tmp_path / "audit.csv", index=False)
    reviewer.audit()
    expect(page.locator("#progress")).to_have_text("1 of 151 pairs reviewed, 0 labels changed")


def test_an_undo_after_a_download_is_an_event_too(page, tmp_path):
    reviewer = Reviewer(page, tmp_path)
    reviewer.press("1", "0")
    earlier = reviewer.download().rename(tmp_path / "earlier.csv")
    reviewer.press("Backspace")
    assert reviewer.audit(corrections=[reviewer.download(), earlier]) == {reviewer.order[0]: 1}


def test_a_busy_browser_shows_the_verdicts_in_every_new_tab(page, tmp_path):
    """A page that opens the storage too early gets an empty one, on about one load in three."""
    with (browser := page.context.browser).new_context() as context:
        reviewer = Reviewer(context.new_page(), tmp_path)
        reviewer.press("1", "0")
        with stalling(browser):
            for _ in range(20):
                with context.new_page() as tab:
                    tab.goto(reviewer.page.url)
                    expect(tab.locator("#judged")).to_have_text("2")


def test_the_counts_take_in_every_row_of_a_pair(page, tmp_path):
    reviewer = Reviewer(
        page, tmp_path, rows := [*ROWS, *ROWS, *((a, b, 1 - y) for a, b, y in ROWS)]
    )
    page.select_option("#filter", "flagged")
    flagged = reviewer.table.is_label_issue.sum()
    expect(page.locator("#found")).to_have_text(f"151 pairs, with {flagged} flagged labels")
    reviewer.press(*"1010101")
    reviewer.audit(rows, corrections=reviewer.download(), cleaned=tmp_path / "cleaned.csv")
    changed = (pd.read_csv(tmp_path / "cleaned.csv").label != [row[2] for row in rows]).sum()
    expect(page.locator("#progress")).to_have_text(
        f"7 of 151 pairs reviewed, {changed} labels changed"
    )


def test_on_a_phone_both_texts_show_and_every_tap_on_skip_counts(page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 720})
    reviewer = Reviewer(page, tmp_path, [("so very long " * 300, "and short", 1), *ROWS])
    page.get_by_role("button", name="Skip").click(click_count=3)
    expect(page.locator("#texts")).to_contain_text(reviewer.order[3])
    for search in ("Row 0", "SHORT very"):
        page.get_by_role("searchbox").fill(search)
        expect(page.locator("#list button")).to_have_count(1)
    page.get_by_role("searchbox").press("Tab")
    reviewer.press("Tab", "Tab")
    expect(item := page.locator("#list button")).to_be_focused()
    before = item.element_handle()
    reviewer.press("Enter")
    expect(page.locator("#texts div").last).to_be_in_viewport(ratio=0.99)
    reviewer.press("ArrowDown")
    expect(page.locator("#texts")).to_contain_text("You have skipped 1 pair")
    reviewer.press("ArrowUp", "0")
    assert before.evaluate("item => item.isConnected && item.textContent").endswith("no match")


def test_the_page_says_when_the_sample_is_enough_and_keeps_verdicts_that_it_no_longer_shows(
    page, tmp_path, monkeypatch
):
    reviewer = Reviewer(page, tmp_path, rows := flipped_rows(260, 0.2)[0])
    reviewer.press("ArrowDown")
    page.evaluate(
        "for (let n = 0; n < 199; n++) document.querySelector('#verdicts button').click()"
    )
    expect(page.locator("#sample")).to_contain_text("199 of the 200")
    reviewer.press("0")
    expect(page.locator("#sample")).to_contain_text("is enough. 1 skipped pair will widen")
    monkeypatch.setattr("lnrc.auditing.page._MOST_PAIRS", 10)
    reviewer.audit(rows)
    reviewer.has_reviewed(200)
    audit = lnrc.audit(tmp_path / "pairs.csv", corrections=reviewer.download(), **QUICK)
    assert (audit.review.reviewed, audit.noise_rate_basis) == (200, "verdicts")


@pytest.mark.parametrize("corrections", [None, "second.csv"])
def test_what_the_release_kept_in_a_browser_still_counts(page, tmp_path, monkeypatch, corrections):
    """Rows 3, 5 and 6 were judged after the last download, and row 4 later still in the table."""
    shutil.copytree(ROOT / "tests/auditing/released/in-use", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    lnrc.audit("pairs.csv", out="audit.csv", corrections=corrections, **QUICK)
    page.goto((tmp_path / "audit.html").as_uri())
    entries = json.loads((tmp_path / "storage.json").read_text())
    page.evaluate("entries => Object.assign(localStorage, entries)", entries)
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    table = lnrc.audit(
        "pairs.csv", out="audit.csv", corrections=download.value.path(), **QUICK
    ).table
    expected = {0: 1, 28: 1, 1: 0, 4: 0, 5: 0, 6: 1, 24: 1, 26: 1, 27: 0}
    assert table.set_index("row").corrected_label.dropna().to_dict() == expected
