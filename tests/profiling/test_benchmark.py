import itertools
import json
import sys
from dataclasses import asdict
from types import SimpleNamespace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import lnrc
from lnrc.models.batches import pack
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.profiling.benchmark import FLOP_PER_TOKEN
from lnrc.text.sentences import Sentences
from tests.support import CPU, run, sample_rows, write_pairs


def test_the_work_per_token_is_what_torch_counts_for_the_plain_network():
    sentences, _ = Sentences.number([["a"] * 10] * 2)
    network = PaddedNetwork(RE2().build(torch.randn(2, 300)))
    with FlopCounterMode(display=False) as counter:
        network(pack(sentences, torch.tensor([[0, 1]]).numpy(), CPU)).sum().backward()
    assert counter.get_total_flops() / 20 == pytest.approx(FLOP_PER_TOKEN, rel=0.03)


def test_the_figures_against_a_clock_on_which_each_part_takes_a_known_time(tmp_path, monkeypatch):
    # In each turn: three of RE2's products, three of torch's, both steps, and the scoring.
    lengths = itertools.cycle([1, 1, 1, 3, 3, 3, 2, 10, 0.5])
    ticks = (tick for length in lengths for tick in (0, length))
    monkeypatch.setattr("lnrc.execution.timing.time", SimpleNamespace(perf_counter=ticks.__next__))
    rows = [("one two three", "four five", label) for _, _, label in sample_rows()[:12]]
    result = lnrc.benchmark(write_pairs(tmp_path / "pairs.csv", rows), steps=1)
    assert asdict(result) == pytest.approx(
        {
            "pairs_per_second": 6,
            "speedup_over_padded": 5,
            "share_of_ceiling": 0.062,  # 30 tokens a second are 125.55 MFLOP/s, of 2,025.
            "scoring_speedup": 4,
            "ceiling_gflops": 2.025,
            "default_product_gflops": 0.675,
            "tokens_per_pair": 5,
            "threads": 1,
            "steps": 1,
            "device": "cpu",
            "precision": "float32",
            "engine": "eager",
            "speedup_over_eager": 1,
        }
    )


def test_the_static_engine_is_timed_beside_the_eager_one(tmp_path, monkeypatch):
    lengths = itertools.cycle([1, 1, 1, 3, 3, 3, 2, 10, 0.25, 0.5])
    ticks = (tick for length in lengths for tick in (0, length))
    monkeypatch.setattr("lnrc.execution.timing.time", SimpleNamespace(perf_counter=ticks.__next__))
    pairs = write_pairs(tmp_path / "pairs.csv", sample_rows()[:12])
    result = lnrc.benchmark(pairs, steps=1, engine="static")
    assert (result.engine, result.pairs_per_second, result.speedup_over_eager) == ("static", 48, 8)


@pytest.mark.slow
def test_the_module_runs_on_tokenised_pairs_without_ray_optuna_nltk_or_jieba(tmp_path):
    rows = [("what's this ?", "four five", label) for _, _, label in sample_rows()[:12]]
    script = (
        "import runpy, sys;"
        "sys.modules.update(dict.fromkeys(['ray', 'optuna', 'nltk', 'jieba']));"
        "runpy.run_module('lnrc.bench', run_name='__main__')"
    )
    done = run(sys.executable, "-c", script, write_pairs(tmp_path / "a.csv", rows), "--steps=1")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["tokens_per_pair"] == 5
