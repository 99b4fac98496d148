"""A review on the audit's page, in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import lnrc
from tests.support import flipped_rows, write_pairs

QUICK = {"quick": True, "vector_size": 8}
ODD = '=1+1, "</script><img src=x onerror=alert(1)>"\n怎么还款', "怎么借款 1"


@pytest.mark.slow
def test_a_review_survives_a_reload_and_its_download_corrects_the_training(page, tmp_path):
    rows = [(*ODD, 1), *flipped_rows(150, 0.2)[0]]
    pairs, out = write_pairs(tmp_path / "pairs.csv", rows), tmp_path / "audit.csv"
    table = lnrc.audit(pairs, out=out, **QUICK).table
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    page.goto(out.with_suffix(".html").as_uri())
    shown = page.locator("tbody tr")
    assert shown.locator("td:first-child").all_inner_texts() == [*map(str, table.row)]
    odd = shown.nth(table.row.tolist().index(0))
    assert odd.locator("div").all_text_contents() == [*ODD]
    assert odd.locator("div").last.locator("mark").all_inner_texts() == ["借"]

    for key in ("1", "0", "ArrowDown", "1", "ArrowUp", "Backspace"):
        page.keyboard.press(key)
    odd.get_by_role("button", name="No match").click()
    expected = {table.row[0]: 1, table.row[1]: 0, 0: 0}
    changed = sum(rows[row][2] != label for row, label in expected.items())
    page.reload()
    expect(page.locator("#progress")).to_have_text(f"3 reviewed, {changed} changed")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(review := tmp_path / download.value.suggested_filename)
    assert pd.read_csv(review).set_index("row").corrected_label.to_dict() == expected
    assert "'=1+1" in review.read_text()
    done = lnrc.train(pairs, corrections=review, method="lexical", out=tmp_path / "m")
    assert (done.review.reviewed, done.review.changed, faults) == (3, changed, [])

    # A verdict that is changed in the table later wins over the browser's.
    table.assign(corrected_label=table.row.map({0: 1})).to_csv(out, index=False)
    lnrc.audit(pairs, out=out, **QUICK)
    page.reload()
    expect(page.locator("#progress")).to_have_text(f"3 reviewed, {changed - 1} changed")
