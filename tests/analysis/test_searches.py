from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import lnrc
from lnrc.analysis.charts import Point, chart
from lnrc.analysis.importances import importances
from tests.support import sweep_inline, tiny_spec

ODD = "<img src=x onerror=alert(1)>"


def test_a_parameter_with_a_peak_is_important_and_an_idle_one_is_not():
    peaked, idle = np.random.RandomState(0).rand(2, 60)
    scores = (-abs(peaked - 0.5)).tolist()
    points = [{"idle": a, "peaked": b} for a, b in zip(idle.tolist(), peaked.tolist(), strict=True)]
    sentence, shares = importances(points, scores)
    assert (sentence, shares["peaked"] > 0.8, shares["idle"] < 0.1) == (
        "peaked matters most.",
        True,
        True,
    )


@pytest.mark.parametrize("trials", [5, 6, 7, 9, 12, 20])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_setting_that_is_named_is_the_cause(trials, noise):
    random, named, by_chance = np.random.RandomState(trials), [], 0
    domains = {
        "whole": [1, 2, 3, 4, 5],
        "listed": [*"abc"],
        "rate": np.geomspace(1e-4, 1, 99).tolist(),
    }
    for search in range(300):
        drawn = {name: random.randint(len(own), size=trials) for name, own in domains.items()}
        points = [{name: domains[name][drawn[name][n]] for name in drawn} for n in range(trials)]
        cause = [*domains][search % 3]
        effect = -np.square(drawn[cause] / len(domains[cause]) - random.rand())
        shares = importances(points, effect + noise * effect.std() * random.randn(trials))[1]
        named += [next(iter(shares)) == cause] if shares else []
        by_chance += bool(importances(points, random.randn(trials))[1])
    assert np.mean(named) >= 0.9
    assert len(named) > (200 if trials >= 9 else 30)
    assert by_chance < 25


def test_the_page_says_why_it_names_no_setting():
    points = [{"a": n, "b": 2 * n} for n in range(8)]
    assert importances(points[:4], [0, 1, 2, 3])[0].startswith("It takes 5 scored trials")
    assert importances(points, [*range(8)]) == (
        "These trials cannot tell which matters more, a or b.",
        {},
    )


def test_a_wide_range_gets_a_logarithmic_axis():
    laid = chart(
        "rate", "score", [Point(x, y, "", "") for x, y in ((0.001, 1), (0.01, 3), (0.1, 2))]
    )
    (left, low), (middle, high), (right, between) = (point[:2] for point in laid.points)
    assert (middle, between) == ((left + right) / 2, (low + high) / 2)
    assert high < low


@pytest.mark.slow
def test_the_page_shows_a_search_offline_and_its_text_stays_text(tmp_path, page):
    data = {ODD: {"source": "synthetic", "train_size": 600, "test_size": 600, "vector_size": 16}}
    space = {"learning_rate": [1e-9, 1e-8, 0.01], "optimiser": ["adam", "adamw"]}
    changes = {"noise_rates": [0], "epochs": 8, "learning_rate": 1e-9, "model": {"hidden": 16}}
    search = {"pruner": "halving"}
    sweep_inline(
        tiny_spec(datasets=data, space=space, search=search, trials=6, seeds=3, **changes), tmp_path
    )
    requested = []
    page.on("request", lambda request: requested.append(request.url[:5]))
    page.goto(lnrc.report(tmp_path).as_uri())

    expect(page.locator("#searches summary")).to_contain_text([ODD])
    expect(page.locator("#searches summary")).to_contain_text("on 2 seeds that the search did not")
    assert page.locator("details svg").count() == 3
    assert {"adam", "adamw"} < {
        *page.locator("details svg").last.locator("text").all_text_contents()
    }
    page.locator("#searches").get_by_role("button", name="Estimated accuracy").click()
    scores = [*map(float, page.locator("#searches tbody td:nth-child(3)").all_inner_texts())]
    assert scores == pytest.approx(sorted(100 * lnrc.trials(tmp_path).value)[::-1], abs=0.01)
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.click()
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")
    assert download.value.suggested_filename.endswith("-0-noise-standard-Trial.svg")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    progress = page.locator("details svg").first
    pruned = (lnrc.trials(tmp_path).state == "pruned").sum()
    counts = [progress.locator(f"circle{kind}").count() for kind in ("", ".pruned", ".winner")]
    assert counts == [6, pruned, 1]
    assert page.locator("div:has(> meter)").first.inner_text().endswith("learning_rate")
    assert set(requested) <= {"file:", "data:", "blob:"}
    assert page.locator("img[src=x]").count() == 0
