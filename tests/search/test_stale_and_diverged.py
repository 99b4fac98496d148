"""A result is never served stale, and a trial that diverged never wins."""

import sys

import pandas as pd
import pytest

import lnrc
from lnrc.store.folder import SweepFolder
from tests.support import LOCAL, sweep_inline, tiny_spec

NOT_A_NUMBER = """
import torch
from lnrc.plugin import Learner, Method

class Spoilt(Method):
    name = "spoilt"
    after: int = 99

    def learner(self, setup):
        return _Spoiling(setup.new_network(), self.after)

class _Spoiling(Learner):
    def __init__(self, network, after):
        super().__init__(network)
        self.after = after

    def objective(self, logits, batch):
        return super().objective(logits, batch) + (torch.nan if batch.epoch >= self.after else 0)
"""
IMPORTING = """
from lnrc.plugin import Loss

class Scaled(Loss):
    name = "scaled"

    def losses(self, logits, labels):
        import my_helper

        return my_helper.losses(logits, labels)
"""
HELPER = """
from my_constants import POWER

def losses(logits, labels):
    return (1 - logits.softmax(1).gather(1, labels[:, None])[:, 0]) ** POWER
"""


def test_a_loss_that_is_not_a_number_in_any_epoch_cannot_win(tmp_path, capsys):
    (tmp_path / "spoilt.py").write_text(NOT_A_NUMBER)
    row = {"name": str(tmp_path / "spoilt.py"), "space": {"after": [99, 0, 2]}}
    lnrc.sweep(tiny_spec(methods=[row], epochs=3, trials=3, resources=LOCAL), out=tmp_path / "out")
    states = lnrc.trials(tmp_path / "out").set_index("after").state.to_dict()
    assert states == {99: "complete", 0: "diverged", 2: "diverged"}
    assert capsys.readouterr().err.count("not finite, so it cannot win") == 2


def test_an_edit_to_a_module_that_a_plug_in_imports_trains_it_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "scaled.py").write_text(IMPORTING)
    (tmp_path / "my_helper.py").write_text(HELPER)
    spec, out = tiny_spec(methods=["standard", str(tmp_path / "scaled.py")]), tmp_path / "out"

    def losses(power):
        (tmp_path / "my_constants.py").write_text(f"POWER = {power}")
        return [SweepFolder(out).run(job.key).epochs[0].loss for job in sweep_inline(spec, out)]

    first, same, edited = losses(1), losses(1), losses(2)
    assert (len(first), same, len(edited)) == (2, [], 1)
    assert edited[0] < 0.8 * min(first)
    for name in ("my_helper", "my_constants"):
        del sys.modules[name]


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.slow
def test_every_winner_has_its_weights_whatever_the_order_of_budgets(tmp_path, seeds):
    data = {"a": {"source": "synthetic", "train_size": 600, "vector_size": 16}}
    space, search = {"learning_rate": [3.0, 0.003]}, {"metric": "log_loss"}
    spec = tiny_spec(datasets=data, space=space, search=search, learning_rate=3.0, seeds=seeds)
    winners = []
    for trials in (2, 1, 2):
        sweep_inline(spec | {"trials": trials}, tmp_path)
        folder = SweepFolder(tmp_path)
        choice = folder.cell(folder.manifest().places[0].cell).choice
        assert all(folder.weights(folder.run(key)) for key in choice.trainings.values())
        winners.append(choice.params["learning_rate"])
    assert winners == [0.003, 3.0, 0.003]
    assert sweep_inline(spec | {"trials": 2}, tmp_path) == []


def test_one_seed_gets_no_mark_and_no_p_value(tmp_path):
    data = {"a": {"source": "synthetic", "train_size": 600, "vector_size": 8}}
    sweep_inline(tiny_spec(datasets=data, methods=["standard", "lexical"], epochs=1), tmp_path)
    lnrc.report(tmp_path)
    cells, text = pd.read_csv(tmp_path / "report/table1.csv"), tmp_path / "report/table1.md"
    assert cells.accuracy.diff().abs().max() > 15
    assert (cells.p_holm.isna().all(), cells.among_best.any()) == (True, False)
    assert not {"*", "↑", "↓"} & set(text.read_text())
    assert "seeds=3" in text.read_text()
