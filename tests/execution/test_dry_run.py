import re

import pytest
import torch

import lnrc
from lnrc.cli.printing import print_forecast
from lnrc.execution import dry_run
from lnrc.execution import timing as probe
from lnrc.execution.timing import Probe
from tests.support import CONFIG, EAGER, LOCAL, config_of, sweep_inline, tiny_spec


@pytest.fixture
def steady(monkeypatch):
    """A machine with two cores, on which a pair takes a second to train on and half to score."""
    monkeypatch.setattr(dry_run, "probe", lambda *_: Probe(1.0, 0.5, 1000))
    monkeypatch.setattr(dry_run, "learner_seconds", lambda *_: 0)
    monkeypatch.setattr(dry_run, "import_seconds", lambda: 0)
    monkeypatch.setattr(dry_run, "usable_cores", lambda: 2)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)


def test_a_dry_run_writes_nothing_and_counts_what_a_sweep_then_trains(tmp_path, steady):
    spec = tiny_spec(methods=["standard", "noise-layer", "curriculum"], seeds=2, trials=1)
    out = tmp_path / "out"
    before = lnrc.dry_run(spec, out=out)
    assert not out.exists()
    assert [cell.to_train for cell in before.cells] == [2, 2, 4]
    assert (before.cached, before.to_train) == (0, len(sweep_inline(spec, out)))

    files = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert lnrc.dry_run(spec, out=out).hours == 0
    more = spec | {"methods": ["standard", "noise-layer"], "trials": 5, "seeds": 3}
    extended = lnrc.dry_run(more, out=out)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == files
    assert 5 < len(sweep_inline(more, out)) <= extended.to_train == 1 + 4 + 2 + 1


def test_the_hours_against_a_sum_worked_out_by_hand(tmp_path, steady):
    spec = tiny_spec(methods=["standard", "co-teaching"], seeds=3)
    # Each training scores 2 × 40 dev and 2 × 40 test pairs, and trains on 2 × 80 for each network:
    # 240 s for Standard and 400 s for co-teaching. The lanes get 400 + 400 + 240 and 400 + 2 × 240.
    assert lnrc.dry_run(spec, out=tmp_path).hours * 3600 == pytest.approx(1040)


def test_the_hours_that_bfloat16_would_save(tmp_path, steady, monkeypatch, capsys):
    spec = tiny_spec(seeds=2)
    assert lnrc.dry_run(spec, out=tmp_path).hours_saved_by_bfloat16 == 0
    # Each lane has one run, which trains on 160 pairs and scores 160.
    monkeypatch.setattr(dry_run, "probe", lambda *_: Probe(90, 45, 1, Probe(45, 22.5, 1)))
    print_forecast(lnrc.dry_run(spec, out=tmp_path))
    assert re.search(r"about 6\.00 hours.*\n.*bfloat16.* 3\.00 hours less", capsys.readouterr().out)


@pytest.mark.parametrize("has_it", [False, True])
def test_bfloat16_is_timed_only_where_the_processor_has_it(corpus, monkeypatch, has_it):
    monkeypatch.setattr(probe, "has_bfloat16", lambda device: has_it)
    assert bool(probe.probe(corpus, CONFIG, 1, EAGER).in_bfloat16) == has_it
    rounded = config_of("standard", {"precision": "bfloat16"})
    assert probe.probe(corpus, rounded, 1, EAGER).in_bfloat16 is None


def test_label_models_the_start_and_the_report_are_counted(tmp_path, steady, monkeypatch):
    def seconds(**changes):
        return lnrc.dry_run(tiny_spec(seeds=4, **changes), out=tmp_path).hours * 3600

    bare = seconds()
    monkeypatch.setattr(dry_run, "learner_seconds", lambda *_: 7)
    assert seconds() == pytest.approx(bare + 2 * 7 + 2 * 7)  # The selection rule's, too.
    monkeypatch.setattr(dry_run, "import_seconds", lambda: 1)
    on_ray, local = seconds(resources={"max_concurrent": 1}), seconds(resources=LOCAL)
    assert on_ray > local > 2 * bare + 4 * 7 + 1


def test_a_label_model_is_timed_on_a_sample_and_scaled_to_the_corpus(corpus, monkeypatch):
    ticks = iter(range(99))
    monkeypatch.setattr(probe, "time", type("Clock", (), {"perf_counter": lambda: next(ticks)}))
    monkeypatch.setattr(probe, "_FITTED_PAIRS", 100)
    assert probe.learner_seconds(corpus, CONFIG) == 1
    assert probe.learner_seconds(corpus, config_of("lexical")) == pytest.approx((121 + 60) / 100)


def test_the_probe_measures_the_real_network(corpus, monkeypatch):
    monkeypatch.setattr(probe, "_SECONDS", 0.1)
    ticks = iter(range(99))
    monkeypatch.setattr(probe, "time", type("Clock", (), {"perf_counter": lambda: next(ticks)}))
    found = probe.probe(corpus, CONFIG, 1, EAGER)
    assert (found.train_seconds, found.score_seconds) == (1 / 40, 1 / 60)
    assert found.weight_bytes == 4 * sum(
        p.numel() for p in CONFIG.model.build(torch.zeros(1, 8)).parameters()
    )
