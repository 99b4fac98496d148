"""No wrong model is saved, nothing unnamed is replaced, and no option is ignored."""

import json

import pandas as pd
import pytest

import lnrc
from tests.support import sample_rows, write_pairs

LEXICAL = "--method", "lexical"


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path / "pairs.csv", sample_rows()[:300])


def test_reversed_labels_stop_every_command_until_the_match_is_named(call, tmp_path):
    file = write_pairs(tmp_path / "a.csv", [(a, b, 1 - y) for a, b, y in sample_rows()[:300]])
    (tmp_path / "a.yaml").write_text("datasets: {a: a.csv}\nmethods: [lexical]")
    for command in (("train", file, *LEXICAL), ("audit", file, "--quick"), ("sweep", "a.yaml")):
        code, _, errors = call(*command)
        assert (code, "--positive-label 0" in errors) == (2, True)
    assert call("train", file, *LEXICAL, "--positive-label", "0")[0] == 0
    assert lnrc.load("model").predict([("how do i buy a car ?",) * 2]).tolist() == [1]


def test_entailment_is_refused_unless_it_holds_both_ways(call, tmp_path):
    rows = [(a, b, "entailment" if y else "neutral") for a, b, y in sample_rows()[:200]]
    command = "train", write_pairs(tmp_path / "a", rows), *LEXICAL, "--positive-label", "entailment"
    assert [call(*command)[0], call(*command, "--trust-labels")[0]] == [2, 0]


def test_an_earlier_model_or_prediction_stays_unless_it_is_named(call, pairs, tmp_path):
    for command, default in (
        (("train", pairs, *LEXICAL), "model"),
        (("predict", "model", pairs), "predictions.csv"),
    ):
        assert [call(*command)[0], call(*command)[0]] == [0, 2]
        assert call(*command, "--out", default)[0] == 0


@pytest.mark.slow
def test_an_unmet_precision_or_one_class_saves_and_replaces_nothing(call, pairs, tmp_path):
    call("train", pairs, *LEXICAL)
    before = (tmp_path / "model/model.json").read_bytes()
    coins = [(a, b, n % 2) for n, (a, b, _) in enumerate(sample_rows()[300:500])]
    dev = "--dev", write_pairs(tmp_path / "dev.csv", coins)
    code, _, errors = call(
        "train", pairs, *LEXICAL, *dev, "--target-precision", 0.9, "--out", "model"
    )
    assert (code, "The best is 0." in errors) == (1, True)
    alike = [(f"a {n}", f"b {n}", int(n % 4 == 0)) for n in range(200)]
    code, _, errors = call("train", write_pairs(tmp_path / "b", alike), *LEXICAL, "--out", "model")
    assert (code, "one class" in errors) == (1, True)
    assert (tmp_path / "model/model.json").read_bytes() == before


def test_nothing_of_the_test_file_shapes_the_model(pairs, tmp_path):
    test = [(f"{a} zyzzyva", f"{b} {'水果' * 9}", y) for a, b, y in sample_rows()[300:900]]
    small = {"model": {"hidden": 4}, "epochs": 1, "vector_size": 8}
    lnrc.train(pairs, out=tmp_path / "without", **small)
    lnrc.train(pairs, test=write_pairs(tmp_path / "test", test), out=tmp_path / "with", **small)
    cards = [
        json.loads((tmp_path / f"{each}/model.json").read_text()) for each in ("with", "without")
    ]
    del cards[0]["quality"]["test"]
    assert cards[0] == cards[1]


def test_texts_that_differ_only_after_token_64_are_told_apart(tmp_path, caplog):
    start = " ".join(f"w{n}" for n in range(70))
    frame = pd.DataFrame(
        [(f"{start} {a}", f"{start} {b}", y) for a, b, y in sample_rows()[:400]],
        columns=["q1", "q2", "label"],
    )
    done = lnrc.train(frame[:300], test=frame[300:], out=tmp_path, method="lexical", vector_size=8)
    assert done.test.accuracy > 0.7
    lnrc.load(tmp_path).predict([("a " * 512, "b " * 513)])
    assert "Texts cut at the model's 512 tokens: 1." in caplog.text


def test_predicts_threshold_decides_the_labels(call, pairs):
    call("train", pairs, *LEXICAL)
    assert call("predict", "model", pairs, "--threshold", 0.2)[0] == 0
    found = pd.read_csv("predictions.csv")
    assert found.predicted_label.tolist() == (found.probability >= 0.2).astype(int).tolist()
    assert found.probability.between(0.2, 0.5).any()


@pytest.mark.parametrize(
    "command",
    [
        "audit pairs.csv --quick --epochs 2",
        "audit pairs.csv --partial-vectors",
        "train pairs.csv --noise-rate 0.2",
        "train pairs.csv --method lexical --epochs 2",
        "train pairs.csv --method lexical --trials 3",
        "train pairs.csv space.learning_rate=[0.1,0.2]",
        "predict model pairs.csv --threshold 3",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(call, pairs, command):
    code, _, errors = call(*command.split())
    assert (code, errors.startswith("Error: "), "no model.json" in errors) == (2, True, False)
