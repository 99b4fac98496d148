"""What a method may ask for beyond a loss, and kinds of noise, as the examples use them."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import average_precision_score

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.methods.learner import Batch
from lnrc.models import RE2
from lnrc.plugin import Learner, Method, check_method
from lnrc.plugins.registry import find_method, make_model
from lnrc.search.plan import make_plan
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from tests.support import CONFIG, EAGER, LOCAL, ROOT, sample_rows, setup_of, sweep_inline, tiny_spec

SOP, GLC = (str(ROOT / f"examples/{name}.py") for name in ("sop", "glc"))
NOISE = re.search(
    r"(?s)```python\n(from lnrc.plugin import NoiseModel.*?)```",
    (ROOT / "docs/plug-ins.md").read_text(),
)[1]


@pytest.mark.parametrize("model", ["re2", "bigru"])
@pytest.mark.parametrize("file", [SOP, GLC])
def test_the_examples_keep_the_contract(file, model):
    check_method(find_method(file)(), 2, make_model({"name": model, "hidden": 4}), vector_size=8)


def test_sop_against_values_worked_out_by_hand():
    learner = find_method(SOP)().learner(setup_of(torch.nn.Identity, [1], 1))
    learner.u.data.fill_(0.5), learner.v.data.fill_(0.2)
    batch = Batch(torch.tensor([[0.75, 0.25]]).log(), torch.tensor([1]), torch.tensor([0]), 0)
    # f + s is (0.71, 0.5). The cross-entropy has no gradient in v, nor the squared error in u.
    (objective := learner(batch).objective).backward()
    assert objective.item() == pytest.approx(-np.log(0.5 / 1.21) + 0.71**2 + 0.5**2)
    assert learner.u.grad.item() == pytest.approx(2 * 0.5 * (1 / 1.21 - 1 / 0.5))
    assert learner.v.grad.item() == pytest.approx(2 * 0.71 * -2 * 0.2)


def test_glc_against_values_worked_out_by_hand():
    setup = setup_of(torch.nn.Identity, [0, 0, 1, 1], 1, lambda _: np.log([1 / 9, 3 / 7, 4, 99]))
    learner = find_method(GLC)(warm_up=1).learner(replace(setup, trusted=np.array([0, 0, 1, -1])))
    learner.begin_epoch(1)
    np.testing.assert_allclose(learner.corruption, [[0.8, 0.2], [0.2, 0.8]], rtol=1e-6)
    batch = Batch(
        torch.tensor([[0.25, 0.75]] * 2).log(), torch.tensor([1, 1]), torch.tensor([0, 3]), 1
    )
    expected = -np.log([0.25, 0.25 * 0.2 + 0.75 * 0.8]).mean()
    assert learner(batch).objective.item() == pytest.approx(expected)


class Drifting(Learner):
    def __init__(self, setup):
        super().__init__(setup.new_network())
        self.offset, self.trusted = torch.nn.Parameter(torch.zeros(())), setup.trusted
        self.scores = np.random.RandomState(0).rand(setup.pairs) + setup.labels

    def own_optimisers(self):
        return [torch.optim.SGD([self.offset], lr=0.5, momentum=0.5)]

    def objective(self, logits, batch):
        return super().objective(logits, batch) + 100 * self.offset

    def noise_scores(self):
        return self.scores


class Drift(Method):
    name = "drift"

    def learner(self, setup):
        return Drifting(setup)


def test_an_own_optimiser_alone_steps_its_parameters_and_a_score_is_judged(corpus):
    run = Run(
        replace(corpus, trusted_size=9),
        replace(CONFIG, method=Drift()).with_values({"epochs": 1}),
        0,
    )
    list((trainer := Trainer(run, EAGER)).epochs())
    # Four unclipped steps, whose momentum grows to 1, 1.5, 1.75 and 1.875 gradients.
    assert trainer.learner.offset.item() == -0.5 * 100 * 6.125
    flipped = run.corpus.train.labels != corpus.train.labels
    expected = average_precision_score(flipped, trainer.learner.scores)
    assert trainer.result().record.flips_found == pytest.approx(expected)
    assert trainer.learner.trusted is None
    check_method(Drift(), 2, RE2(hidden=4), vector_size=8)


def test_trusted_pairs_mark_their_row_and_change_no_other(tmp_path):
    spec = tiny_spec(methods=["standard", GLC, SOP])
    with pytest.raises(lnrc.InputError, match="Give the data set tiny a trusted_size"):
        make_plan(load_spec(spec))
    for size, trained in ((20, {"standard", "glc", "sop"}), (30, {"glc"})):
        spec["datasets"]["tiny"]["trusted_size"] = size
        assert {job.label for job in sweep_inline(spec, tmp_path)} == trained
    corpus = next(iter(make_plan(load_spec(spec)).cells.values())).corpus
    assert (corpus.trusted == corpus.train.labels).sum() == (corpus.trusted >= 0).sum() == 30
    lnrc.report(tmp_path)
    table = (tmp_path / "report/table1.md").read_text()
    assert re.findall(r"(\w*)¶", table) == ["GLC", ""]
    assert "¶ GLC reads 30 true labels of tiny." in table
    assert pd.read_csv(tmp_path / "report/flips.csv")["20"].notna().tolist() == [True, False, True]


def test_the_manuals_noise_gets_a_column_and_an_edit_makes_it_stale(tmp_path):
    (file := tmp_path / "long.py").write_text(NOISE)
    noises = [0.2, {"name": str(file), "rate": 0.2, "power": 50}]
    spec = tiny_spec(noise_rates=noises, resources=LOCAL, search={"selection": "labels"})
    lnrc.sweep(spec, out=tmp_path / "out")
    assert "| 20 | 20 by long power=50 |" in (tmp_path / "out/report/table1.md").read_text()
    cell = [*make_plan(load_spec(spec)).cells.values()][1]
    clean, noisy = cell.corpus.train, cell.corpus.with_noise(cell.space.base.noise, 0).train
    lengths = np.array(
        [sum(map(len, each)) for each in zip(*cell.corpus.sides(clean.pairs), strict=True)]
    )
    flipped = clean.labels != noisy.labels
    assert (flipped.sum(), lengths[flipped].min() >= np.median(lengths)) == (16, True)
    file.write_text(NOISE + "# edited\n")
    shutil.copytree(tmp_path / "out", tmp_path / "old")
    assert len(sweep_inline(spec, tmp_path / "out")) == 1
    lnrc.merge(tmp_path / "old", tmp_path / "out", out=tmp_path / "both")
    table = (tmp_path / "both/report/table1.md").read_text()
    assert "| 20 | 20 by long power=50 | 20 by long (out) power=50 |" in table
    assert "long gives tiny other labels in out than in old" in table
    assert "20.0% of 80 training labels are wrong" in table
    assert sweep_inline(tmp_path / "out/repeat/spec.yaml", tmp_path / "out") == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("__import__('numpy').random.rand(len(pairs.labels)) < rate", "differ from call"),
        ("pairs.labels", "gives a row twice"),
    ],
)
def test_a_faulty_noise_is_refused(tmp_path, body, message):
    (tmp_path / "bad.py").write_text(
        f"{NOISE.partition('        lengths')[0]}        return {body}\n"
    )
    with pytest.raises(lnrc.InputError, match=message):
        make_plan(
            load_spec(tiny_spec(noise_rates=[{"name": str(tmp_path / "bad.py"), "rate": 0.3}]))
        )


def test_one_class_may_be_flipped_beyond_a_half(corpus):
    spec = tiny_spec(methods=["forward"], noise_rates=[{"negative": 0, "positive": 0.6}])
    (cell,) = make_plan(load_spec(spec)).cells.values()
    clean, noisy = corpus.train.labels, corpus.with_noise(cell.place.noise, 0).train.labels
    assert ((noisy > clean).sum(), (noisy < clean).sum()) == (0, round(0.6 * clean.sum()))
    with pytest.raises(lnrc.InputError, match="sum to below 1"):
        load_spec(spec | {"noise_rates": [{"negative": 0.4, "positive": 0.6}]})


def test_each_column_of_noisy_labels_is_a_column_of_one_table(tmp_path, caplog):
    frame = pd.DataFrame(sample_rows()[:400], columns=["sentence1", "sentence2", "expert"])
    frame["a"] = frame.expert ^ (frame.index % 5 == 0)
    frame["b"] = (frame.expert ^ (frame.index % 3 == 0)).astype("Int64").mask(frame.index % 10 == 1)
    frame.to_csv(tmp_path / "pairs.csv", index=False)
    data = {"crowd": {"train": tmp_path / "pairs.csv", "gold_column": "expert", "vector_size": 8}}
    spec = tiny_spec(
        datasets=data, noise_rates=[0, {"column": "a"}, {"column": "b", "assumed": 0.3}]
    )
    corpora = [cell.corpus for cell in make_plan(load_spec(spec)).cells.values()]
    for corpus, name in zip(corpora, ("expert", "a", "b"), strict=True):
        for split, column in ((corpus.train, name), (corpus.dev, name), (corpus.test, "expert")):
            labels = frame.drop_duplicates(["sentence1", "sentence2"]).set_index(
                ["sentence1", "sentence2"]
            )[column]
            assert (
                split.labels.tolist()
                == labels[[*zip(*corpus.sides(split.pairs), strict=True)]].tolist()
            )
        assert (corpus.test.pairs == corpora[0].test.pairs).all()
    assert "b: pairs that are left out because it has no label" in caplog.text
    sweep_inline(spec | {"search": {"selection": "labels"}}, tmp_path / "out")
    lnrc.report(tmp_path / "out")
    table = (tmp_path / "out/report/table1.md").read_text()
    assert "| 0 | a | b (30 assumed) |" in table
    assert "unverified" not in table
    train = corpora[2].train
    assert f"{(train.labels != train.gold).mean():.1%} of {len(train)} training labels" in table
