import json
import sys

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import lnrc
from lnrc.bench import FLOP_PER_TOKEN
from lnrc.data.batches import pack
from lnrc.data.sentences import Sentences
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from tests.support import CPU, run, sample_rows, write_pairs


def test_the_work_per_token_is_what_torch_counts_for_the_plain_network():
    sentences, _ = Sentences.number([["a"] * 10] * 2)
    network = PaddedNetwork(RE2().build(torch.randn(2, 300)))
    with FlopCounterMode(display=False) as counter:
        network(pack(sentences, torch.tensor([[0, 1]]).numpy(), CPU)).sum().backward()
    assert counter.get_total_flops() / 20 == pytest.approx(FLOP_PER_TOKEN, rel=0.03)


def test_the_benchmark_describes_its_run(tmp_path):
    rows = [("one two three", "four five", label) for _, _, label in sample_rows()[:12]]
    result = lnrc.benchmark(write_pairs(tmp_path / "pairs.csv", rows), steps=1)
    assert (result.tokens_per_pair, result.threads, result.steps) == (5, 1, 1)
    rate = result.pairs_per_second * 5 * FLOP_PER_TOKEN
    assert result.share_of_ceiling == pytest.approx(rate / (result.ceiling_gflops * 1e9))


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
