from dataclasses import replace

import numpy as np
import pytest

from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from lnrc.training.run import Run
from tests.support import sample_rows, train


def quickstart_cell():
    return next(iter(make_plan(load_spec("quickstart")).cells.values()))


def test_no_pair_occurs_twice():
    assert len({frozenset(row[:2]) for row in sample_rows()}) == len(sample_rows())


@pytest.mark.slow
def test_the_quickstart_network_learns_what_no_overlap_threshold_can():
    cell = quickstart_cell()
    overlap, labels = cell.corpus.overlap, cell.corpus.train.labels
    by_overlap = max(((overlap >= cut) == labels).mean() for cut in np.unique(overlap))
    positives = cell.corpus.test.labels.mean()
    assert cell.space.first.noise.rate == 0
    outcome = train(Run(cell.corpus, replace(cell.space.first, selection="labels"), 0))
    assert by_overlap < 0.75
    assert outcome.record.test["accuracy"] > max(by_overlap, max(positives, 1 - positives) + 0.05)
