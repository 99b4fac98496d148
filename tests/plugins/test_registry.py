"""Plug-ins, as their authors meet them."""

import pickle
import re
import shutil
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
import torch

import lnrc
from lnrc.methods.learner import Batch, Learner
from lnrc.plugins.registry import find_method
from lnrc.store.folder import SweepFolder
from lnrc.training.run import Run
from tests.support import CONFIG, ROOT, setup_of, sweep_inline, tiny_spec, train, write_spec

MANUAL = (ROOT / "docs/plug-ins.md").read_text()
LOSS, MODEL, *_ = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.slow
def test_the_worked_example_joins_a_finished_sweep_and_an_edit_makes_it_stale(tmp_path):
    file, out = shutil.copy(ROOT / "examples/elr.py", tmp_path), tmp_path / "out"
    assert len(sweep_inline(write_spec(tmp_path, methods=["standard", "gce"], trials=2), out)) == 3
    spec = write_spec(tmp_path, methods=["standard", "gce", "elr.py"], trials=2)
    assert [job.label for job in sweep_inline(spec, out)] == ["elr", "elr"]
    assert sweep_inline(spec, out) == []
    lnrc.report(out)
    assert "| ELR |" in (out / "report/table1.md").read_text()

    with open(file, "a") as source:  # noqa: PTH123
        source.write("# edited\n")
    assert [job.label for job in sweep_inline(spec, out)] == ["elr", "elr"]


def test_the_worked_example_against_values_worked_out_by_hand():
    method = find_method(str(ROOT / "examples/elr.py"))(strength=2, momentum=0.5)
    learner = method.learner(setup_of(torch.nn.Identity, [0, 0, 1], 1))
    batch = Batch(torch.tensor([[0.25, 0.75]]).log(), torch.tensor([1]), torch.tensor([2]), 0)
    # ‖p‖² is 0.625, and the target is p / 2 after one step and 3p / 4 after two.
    for share in (0.5, 0.75):
        expected = torch.tensor((1 - share * 0.625) ** 2 / 0.75).log()
        torch.testing.assert_close(learner(batch).objective, expected)


def test_the_second_example_scores_the_training_set_and_logs_a_scalar(tmp_path):
    file = str(ROOT / "examples/loss_mixture.py")
    (job,) = sweep_inline(tiny_spec(methods=[file], epochs=3), tmp_path)
    shares = [epoch.scalars["clean_share"] for epoch in SweepFolder(tmp_path).run(job.key).epochs]
    assert shares[:2] == [1, 1]
    assert 0 < shares[2] < 1

    labels, log_odds = np.array([1, 1, 1, 0, 0, 0]), np.array([3, 4, -5, -3, -4, 6.0])
    setup = setup_of(torch.nn.Identity, labels, 3, lambda network: log_odds)
    learner = find_method(file)().learner(setup)
    learner.begin_epoch(2)
    assert learner.clean.round().tolist() == [1, 1, 0, 1, 1, 0]


def test_scoring_between_epochs_changes_nothing_that_is_learnt(corpus, monkeypatch):
    plain = train(Run(corpus, CONFIG, 0))
    scores = []

    def scoring(method, setup):
        learner = Learner(setup.new_network())
        learner.begin_epoch = lambda epoch: scores.append(setup.log_odds(learner.network))
        return learner

    monkeypatch.setattr(type(CONFIG.method), "learner", scoring)
    assert train(Run(corpus, CONFIG, 0)).record.epochs == plain.record.epochs
    assert np.shape(scores) == (3, len(corpus.train))


def test_the_manuals_loss_and_model_run(tmp_path):
    (tmp_path / "loss.py").write_text(LOSS)
    (tmp_path / "model.py").write_text(MODEL)
    sweep_inline(
        write_spec(tmp_path, methods=["loss.py", "curriculum"], model="model.py"), tmp_path / "out"
    )
    lnrc.report(tmp_path / "out")
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert results[["model", "method"]].to_numpy().tolist() == [
        ["bag", "mae"],
        ["bag", "curriculum"],
    ]


@pytest.mark.slow
def test_a_pickled_plug_in_works_in_a_process_that_cannot_see_its_file(tmp_path):
    (tmp_path / "loss.py").write_text(LOSS)
    method = find_method(str(tmp_path / "loss.py"))()
    (tmp_path / "loss.py").unlink()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).recipe())"
    found = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(method))
    assert found.decode().strip() == str(method.recipe())


@pytest.mark.parametrize("name", ["single:MeanAbsolute", "pack.inner:MeanAbsolute", "installed"])
def test_modules_and_entry_points(tmp_path, monkeypatch, name):
    files = {
        "single.py": LOSS,
        "pack/__init__.py": "",
        "pack/inner.py": LOSS,
        "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        "mine-1.dist-info/entry_points.txt": "[lnrc.methods]\ninstalled = single:MeanAbsolute\n",
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    (job,) = sweep_inline(tiny_spec(methods=[name]), tmp_path / "out")
    assert pickle.loads(pickle.dumps(job.config.method)) == job.config.method
    assert job.config.method.recipe().keys() == {"name", "code"}


SELECTING = """
from lnrc.plugin import Learner, Method, Stage
class Selecting(Method):
    name = "selecting"
    above: float = 0.3
    def learner(self, setup): return Learner(setup.new_network())
    def stages(self, task):
        return [Stage([0], 0), Stage(task.overlap > self.above, task.epochs)]
"""


def test_stages_may_be_masks_and_an_empty_one_fails_its_cell_alone(tmp_path):
    (tmp_path / "mine.py").write_text(SELECTING)
    later = {"name": "mine.py", "label": "later", "space": {"above": [0.3, 2]}}
    spec = write_spec(tmp_path, methods=["mine.py", later], trials=2)
    (job,) = sweep_inline(spec, tmp_path / "out")
    assert 20 < job.examples < 160
    status = lnrc.status(tmp_path / "out")
    assert (status.cells_done, status.cells_failed) == (1, 1)
    assert "each needs rows" in str(status.failures)


def test_a_package_that_is_edited_after_its_import_is_imported_again(tmp_path, monkeypatch):
    (tmp_path / "edited").mkdir()
    (tmp_path / "edited/__init__.py").write_text(LOSS)
    monkeypatch.syspath_prepend(tmp_path)
    assert find_method("edited:MeanAbsolute") is find_method("edited:MeanAbsolute")
    before = find_method("edited:MeanAbsolute")
    (tmp_path / "edited/__init__.py").write_text(LOSS.replace("1 - ", "2 - "))
    after = find_method("edited:MeanAbsolute")
    assert after.code != before.code
    assert after().losses(torch.zeros(1, 2), torch.zeros(1).long()).item() == 1.5


def learner_with(body):
    return dedent(f"""
        import random, torch
        from lnrc.plugin import *
        class Mine(Method):
            name = "mine"
            def learner(self, setup):
                return Own(setup.new_network())
        class Own(Learner):
            steps = 0
            def objective(self, logits, batch):
                loss = super().objective(logits, batch)
                {body}
    """)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(:", r"cannot be imported: SyntaxError.*line 1"),
        ("\nimport absent", r"No module named 'absent' \(mine.py, line 2\)"),
        ("raise SystemExit", "cannot be imported"),
        ("x = 1", "has 0 subclasses of Method"),
        (LOSS + "class Other(MeanAbsolute): pass", "has 2 subclasses.*mine.py:MeanAbsolute"),
        (LOSS.replace('"mae"', '"standard"'), "a name of its own"),
        (LOSS.replace("def losses", "def loses"), "must define losses"),
        (LOSS + "    title: str = 'Mine'", "with no type annotation"),
        (LOSS + "    sizes: tuple = (1, 2)", "sizes must be a number"),
        (LOSS + "    @classmethod\n    def space(cls, epochs): 1 / 0", "ZeroDivisionError"),
        (LOSS + "    def stages(self, task): return [Stage([9999], 1)]", "NameError.*Stage"),
        (learner_with("return loss + batch.label"), r"AttributeError.*\(mine.py, line 12\)"),
        (learner_with("return loss * torch.nan"), "not finite"),
        (learner_with("return loss * random.random()"), "two trainings with one seed differ"),
        (learner_with("self.steps += 1; return loss * self.steps"), "Keep all state in buffers"),
    ],
    ids=range(15),
)
@pytest.mark.filterwarnings("ignore:Field name")
def test_a_faulty_plug_in_gives_one_message_before_any_training(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(lnrc.InputError, match=message) as caught:
        lnrc.sweep(write_spec(tmp_path, methods=["standard", "mine.py"]), out=tmp_path / "out")
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_a_model_that_lets_padding_in_is_refused(tmp_path):
    (tmp_path / "model.py").write_text(MODEL.replace("real.sum(2, keepdim=True)", "real.shape[2]"))
    with pytest.raises(lnrc.InputError, match="Mask the padding"):
        lnrc.sweep(write_spec(tmp_path, model="model.py"), out=tmp_path / "out")
