"""Verdicts, take-backs, reloads, downloads and audits in random orders, on the real page.

A model says what must come of them: each place knows some events, and shows the latest of those.
"""

import random
import shutil
import sys
import time
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import lnrc
from lnrc.auditing.label_scores import score_labels
from tests.browser import open_page
from tests.firefox import FirefoxPage, open_firefox
from tests.support import ROOT, isolation, run, sample_rows, write_pairs

pytestmark = pytest.mark.slow
ROWS, OTHER_ROWS = sample_rows()[:12], sample_rows()[100:112]
# Few pairs are judged, so that verdicts meet. The first has two rows, and the last comes and goes.
JUDGED, KEYS = [row[:2] for row in ROWS[:3]], {"1": "1", "0": "0", "": "Delete"}
SHOWN = """() => Object.fromEntries([...document.querySelectorAll("#list button")].map(
  ({ children: [a, b, facts] }) => [a.textContent + b.textContent, facts.textContent]))"""
CHOOSE = """(texts) => [...document.querySelectorAll("#list button")].find(
  (button) => button.textContent.startsWith(texts)).click()"""
DOWNLOAD = """() => document.querySelector("#download").click()"""


def standing(*events):
    """Each pair's latest value among some sets of (time, pair, value), without the take-backs."""
    latest = {pair: value for _, pair, value in sorted(set().union(*events))}
    return {pair: value for pair, value in latest.items() if value}


def verdicts_in(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False).query("corrected_label != ''")
    return {(row.text_a, row.text_b): row.corrected_label for row in table.itertuples()}


def audit(folder, rows, corrections=()):
    folder.mkdir(exist_ok=True)
    pairs = write_pairs(folder / "pairs.csv", rows)
    lnrc.audit(pairs, out=folder / "audit.csv", corrections=corrections, quick=True, vector_size=2)


class ChromiumPage:
    def __init__(self, context):
        self.page = page = context.new_page()
        self.goto, self.evaluate, self.press = page.goto, page.evaluate, page.keyboard.press

    def save_download(self, start, path):
        with self.page.expect_download() as download:
            start()
        download.value.save_as(path)


class Tab:
    def __init__(self, page, own):
        self.page, self.own = page, own

    def open(self, folder, pairs=(), filed=()):
        self.pairs, self.filed = {*pairs}, {*filed}
        self.page.goto((folder / "audit.html").as_uri())

    def judge(self, pair, value):
        self.page.evaluate(CHOOSE, "".join(pair))
        self.page.press(KEYS[value])

    def download(self, path):
        self.page.save_download(lambda: self.page.evaluate(DOWNLOAD), path)
        return verdicts_in(path)

    def check(self):
        """Wait for the page to show the latest verdicts, since another tab's take a moment."""
        known = standing(self.own, self.filed)
        wanted = {"".join(pair): known.get(pair, "") for pair in self.pairs}
        for _ in range(100):
            facts = self.page.evaluate(SHOWN)
            said = {pair: facts[pair].partition("verdict: ")[2] for pair in wanted}
            shown = {pair: {"match": "1", "no match": "0", "": ""}[said[pair]] for pair in said}
            if shown == wanted:
                break
            time.sleep(0.05)
        assert shown == wanted


class Play:
    """Two browsers with two tabs each, an audit's folder, and the files that pass between them."""

    def __init__(self, browsers, new_page, root, seed):
        self.random, self.clock, self.root = random.Random(seed), count(), root
        self.folder, self.filed, self.files, self.pairs = root / "audit", set(), {}, JUDGED
        self.tabs = [Tab(new_page(each), own) for each in browsers for own in [set()] * 2]
        self.run_audit([])
        audit(root / "other", OTHER_ROWS)
        for tab in self.tabs:
            self.reload(tab)

    def run_audit(self, files, edit=()):
        rows = [row for row in [*ROWS, ROWS[0]] if row[:2] in self.pairs or row[:2] not in JUDGED]
        audit(self.folder, self.random.sample(rows, len(rows)), files)
        given = {event for file in files for event in self.files[file] if event[1] in self.pairs}
        self.filed |= given | {*edit}
        wanted = {pair: value for pair, value in standing(self.filed).items() if pair in self.pairs}
        assert verdicts_in(self.folder / "audit.csv") == wanted

    def reload(self, tab):
        tab.open(self.folder, self.pairs, self.filed)

    def judge(self, tab):
        pair, value = self.random.choice(sorted(tab.pairs)), self.random.choice([*KEYS])
        tab.judge(pair, value)
        if value or pair in standing(tab.own, tab.filed):
            tab.own.add((next(self.clock), pair, value))

    def slip_and_undo(self, tab):
        tab.judge(self.random.choice(sorted(tab.pairs)), self.random.choice("01"))
        tab.page.press("Backspace")

    def download(self, tab):
        found = tab.download(path := self.root / f"{next(self.clock)}.csv")
        own = {event[1]: event for event in sorted(tab.own) if event[1] in tab.pairs}
        shown = standing(tab.own, tab.filed)
        self.files[path] = {own[pair] for pair in own if own[pair][2] == shown.get(pair, "")}
        assert found == {pair: value or "withdrawn" for _, pair, value in self.files[path]}

    def give_files(self, tab):
        self.run_audit(self.random.sample([*self.files], min(2, len(self.files))))

    def edit_table(self, tab):
        pair, value = self.random.choice(self.pairs), self.random.choice([*KEYS])
        table = pd.read_csv(self.folder / "audit.csv", dtype=str, keep_default_na=False)
        row = table.index[(table.text_a == pair[0]) & (table.text_b == pair[1])][-1]
        if table.corrected_label[row] != value:
            table.loc[row, "corrected_label"] = value
            table.to_csv(self.folder / "audit.csv", index=False)
            self.run_audit([], [(next(self.clock), pair, value)])

    def change_input(self, tab):
        self.pairs = JUDGED if self.pairs != JUDGED else JUDGED[:-1]
        self.run_audit([])

    def delete_table(self, tab):
        shutil.rmtree(self.folder)
        self.filed = set()
        self.run_audit([])

    def visit_a_copy(self, tab):
        if not (copy := self.root / "copy").exists():
            shutil.copytree(self.folder, copy)
        tab.open(copy)
        self.reload(tab)

    def review_another_file(self, tab):
        tab.open(self.root / "other")
        tab.judge(OTHER_ROWS[0][:2], "1")
        assert tab.download(self.root / "other.csv") == {OTHER_ROWS[0][:2]: "1"}
        self.reload(tab)

    def let_the_other_tab_hear(self, tab):
        """Wait for the storage, which passes on writes in order. No person is quicker than it."""
        now, deadline = str(next(self.clock)), time.monotonic() + 30
        tab.page.evaluate("(now) => { localStorage.heard = now }", now)
        for other in (each for each in self.tabs if each.own is tab.own):
            while other.page.evaluate("() => localStorage.heard") != now:
                assert time.monotonic() < deadline
                time.sleep(0.02)

    def play(self):
        steps = [self.judge] * 8 + [self.download, self.reload, self.give_files] * 3
        steps += [self.slip_and_undo, self.edit_table, self.edit_table, self.change_input]
        steps += [self.delete_table, self.visit_a_copy, self.review_another_file]
        for step in self.random.sample(2 * steps, 2 * len(steps)):
            step(acting := self.random.choice(self.tabs))
            self.let_the_other_tab_hear(acting)
            for tab in self.tabs:
                tab.check()
        # Once everything has met, all show the latest of all verdicts.
        self.pairs = JUDGED
        self.run_audit([])
        for step in (self.reload, self.download):
            for tab in self.tabs:
                step(tab)
        self.run_audit(self.random.sample([*self.files], len(self.files)))
        everything = standing(self.filed, *(tab.own for tab in self.tabs))
        assert verdicts_in(self.folder / "audit.csv") == everything


@pytest.fixture(scope="module")
def chromium():
    with open_page() as page:
        yield page.context.browser


@pytest.mark.parametrize("seed", range(3))
def test_the_latest_verdict_stands_in_chromium(chromium, tmp_path, monkeypatch, seed):
    scores = {}

    def scored_once(corpus, *options):
        """Any scores will do here, and fitting them would take most of the time."""
        size = len(corpus.train)
        return scores.get(size) or scores.setdefault(size, score_labels(corpus, *options))

    monkeypatch.setattr("lnrc.auditing.audit.score_labels", scored_once)
    with chromium.new_context() as first, chromium.new_context() as second:
        Play([first, second], ChromiumPage, tmp_path, seed).play()


@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="there is no firefox-esr on the PATH")
def test_the_latest_verdict_stands_in_firefox(tmp_path):
    if not isolation():
        pytest.skip("Firefox cannot be kept off the network here")
    done = run(sys.executable, "-m", "tests.auditing.test_any_order", tmp_path, cwd=ROOT)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    root = Path(sys.argv[1])
    with open_firefox(root / "first") as first, open_firefox(root / "second") as second:
        Play([first, second], FirefoxPage, root, seed=5).play()
