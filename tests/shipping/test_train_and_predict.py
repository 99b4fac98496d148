"""From a file to a model's folder, and from that to predictions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lnrc
from lnrc.inference.classifier import Classifier
from lnrc.label_model.blend import LEXICAL_ALONE, Blend
from lnrc.shipping import assemble
from lnrc.shipping.targets import meet_target
from lnrc.shipping.thresholds import Aim, measure
from lnrc.training.selection import Selection
from tests.support import ROOT, flipped_rows, sample_rows, sweep_inline, tiny_spec, write_pairs

SMALL = {"model": {"hidden": 8}, "epochs": 2, "vector_size": 8}
NEW = pd.DataFrame(sample_rows()[3000:3200], columns=["question1", "question2", "label"])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs") / "pairs.csv", flipped_rows(800, 0.1)[0])


@pytest.fixture(scope="module")
def trained(file):
    return lnrc.train(file, test=NEW, out=file.parent / "model", **SMALL)


def test_the_reported_scores_are_those_of_the_saved_model(trained):
    assert (trained.method, trained.train_pairs, trained.dev.pairs) == ("guided", 720, 80)
    found = lnrc.predict(trained.folder, NEW)
    assert (found.predicted_label == NEW.label).mean() == trained.test.accuracy
    assert trained.test.accuracy > trained.test.majority_accuracy + 0.1
    assert {path.suffix for path in Path(trained.folder).iterdir()} == {".json", ".safetensors"}


def test_order_place_batch_size_and_unseen_words_change_nothing(trained, tmp_path):
    pairs = NEW.assign(question1=NEW.question1 + " zyzzyva 水", question2=NEW.question2 + " qoph")
    expected = lnrc.predict(trained.folder, pairs).probability
    moved = shutil.copytree(trained.folder, tmp_path / "moved")
    swapped = pairs.assign(question1=pairs.question2, question2=pairs.question1)
    assert lnrc.predict(moved, swapped).probability.equals(expected)
    assert lnrc.predict(moved, pairs, batch_size=7).probability.tolist() == pytest.approx(
        expected, abs=2e-6
    )


def test_every_pair_gets_a_row_in_order_whatever_its_label(trained, tmp_path):
    rows = ["id,q1,q2,label", "a,one,two,-1", "b,,,", "c,=1+1,null,?", "short", 'd,"x\ny",z,1']
    (tmp_path / "new.csv").write_text("\n".join(rows))
    out = tmp_path / "out.csv"
    with pytest.raises(lnrc.InputError, match="1 of 5 rows are rejected"):
        lnrc.predict(trained.folder, tmp_path / "new.csv", out=out, max_rejected=0)
    assert not out.exists()
    assert lnrc.predict(trained.folder, tmp_path / "new.csv", out=out, batch_size=2) == 5
    header, *_, short, _, _ = out.read_text().splitlines()
    assert header == "row,id,text_a,text_b,probability,predicted_label,reason,label"
    assert short == "3,short,,,,,1 field where 4 are expected,"
    found = pd.read_csv(out).drop(3)
    assert found.text_a.fillna("").tolist() == ["one", "", "'=1+1", "x\ny"]
    assert found.probability.between(0, 1).all()


def test_a_data_frame_keeps_its_index_and_its_missing_texts(trained):
    frame = pd.DataFrame(
        {"text1": ["buy a car", None, pd.NA], "text2": ["rent a car", "a", None]}, [7, 7, "x"]
    )
    assert lnrc.predict(trained.folder, frame).index.equals(frame.index)


@pytest.mark.parametrize(
    ("first", "pairs"),
    [("cat,dog", 3), ("duplicate,copy", 3), ("Security question,Help", 3), ("left,right", 2)],
)
def test_a_first_row_is_a_pair_unless_it_names_columns(trained, tmp_path, first, pairs):
    (tmp_path / "a.csv").write_text(f"{first}\nthe big cat,a small dog\nmy red car,my blue car\n")
    assert len(lnrc.predict(trained.folder, tmp_path / "a.csv")) == pairs


def test_a_rare_class_reaches_dev_and_the_test_files_pairs_leave_train(tmp_path, caplog):
    caplog.set_level("INFO", "lnrc")
    by_label = [[row for row in sample_rows() if row[2] == label] for label in (0, 1)]
    file = write_pairs(tmp_path / "rare.csv", by_label[0][:400] + by_label[1][:40])
    test = write_pairs(tmp_path / "test.csv", [(b, a, y) for a, b, y in by_label[0][:40]])
    done = lnrc.train(file, test=test, out=tmp_path / "m", method="lexical", vector_size=8)
    assert (done.train_pairs, done.dev.pairs, done.dev.positives) == (360, 40, 0.1)
    assert "Pairs left out of train because dev or test has them: 40." in caplog.text


def test_a_failed_prediction_leaves_the_earlier_file_whole(trained, file, tmp_path, monkeypatch):
    (out := tmp_path / "out.csv").write_text("earlier")
    answers = iter([np.zeros(5)])
    monkeypatch.setattr(Classifier, "probabilities", lambda *_: next(answers, None) + 0)
    with pytest.raises(TypeError):
        lnrc.predict(trained.folder, file, out=out, batch_size=5)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(out, "earlier")]
    with pytest.raises(lnrc.InputError, match="is the input"):
        lnrc.predict(trained.folder, file, out=file)


def test_a_model_replaces_only_a_model_and_keeps_other_files(trained, file, tmp_path):
    folder = shutil.copytree(trained.folder, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    lnrc.train(file, out=folder, method="lexical", vector_size=8)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "network.safetensors").exists()
    assert (lnrc.predict(folder, NEW).predicted_label == NEW.label).mean() > 0.65
    with pytest.raises(lnrc.InputError, match="is not a model"):
        lnrc.train(file, out=tmp_path)


def test_training_into_a_model_with_a_cut_card_says_what_is_damaged(tmp_path):
    folder = shutil.copytree(ROOT / "tests/shipping/format1", tmp_path / "model")
    (folder / "model.json").write_text('{"format": 1, "meth')
    with pytest.raises(lnrc.InputError, match=r"model\.json is damaged\. Delete the folder, or"):
        lnrc.train(tmp_path / "pairs.csv", out=folder)


def test_a_damaged_or_later_model_is_refused(trained, tmp_path):
    folder = shutil.copytree(trained.folder, tmp_path / "model")
    (folder / "words.json").write_text("[]")
    with pytest.raises(lnrc.InputError, match=r"words\.json is missing or damaged"):
        lnrc.predict(folder, NEW)
    (folder / "model.json").write_text('{"format": 99}')
    with pytest.raises(lnrc.InputError, match="Upgrade lnrc"):
        lnrc.predict(folder, NEW)


def test_the_folder_holds_the_vector_files_first_words(file, tmp_path, monkeypatch):
    words = ["Common", "rare", "car"]
    (tmp_path / "v.txt").write_text(
        "".join(f"{word} 0.{n} 0.5 -0.2\n" for n, word in enumerate(words))
    )
    monkeypatch.setattr(assemble, "COMMON_WORDS", 1)
    lnrc.train(file, out=tmp_path / "model", method="lexical", vectors=tmp_path / "v.txt")
    kept = json.loads((tmp_path / "model/words.json").read_text())
    assert [word.lower() in kept for word in words] == [True, False, True]


def test_the_threshold_is_fitted_on_dev_and_not_on_test(file, tmp_path):
    options = {
        "method": "lexical",
        "target_recall": 0.7,
        "trust_labels": True,
        "vector_size": 8,
        "out": tmp_path / "m",
    }
    one, other = (
        lnrc.train(file, test=t, **options) for t in (NEW, NEW.assign(label=1 - NEW.label))
    )
    assert one.threshold == other.threshold != 0.5
    assert one.dev.recall == one.choice.reached.value > one.choice.reached.low >= 0.7
    found = lnrc.predict(tmp_path / "m", NEW)
    assert found.predicted_label.equals((found.probability >= one.threshold).astype(int))


def test_tied_scores_fall_on_one_side():
    scores, labels = np.repeat([0.9, 0.7, 0.7, 0.7, 0.2], 100), np.repeat([1, 1, 1, 0, 0], 100)
    aims = [Aim(target_precision=0.8), Aim(target_precision=0.7)]
    aims += [Aim(target_recall=0.25), Aim(target_recall=0.4)]
    assert [meet_target(scores, labels, aim, "").threshold for aim in aims] == [0.8, 0.45] * 2
    found = measure(scores, labels, 0.7)
    assert (found.accuracy, found.precision, found.recall, found.f1) == (0.8, 0.75, 1, 6 / 7)
    assert found.average_precision == pytest.approx(1 / 3 + 2 / 3 * 0.75)
    with pytest.raises(lnrc.LnrcError, match=r"The best is 0\.400, with a lower bound of 0\.357"):
        meet_target(scores, 1 - labels, Aim(target_precision=0.9), "")


@pytest.mark.parametrize("method", ["curriculum", "co-teaching"])
@pytest.mark.slow
def test_other_methods_and_models(file, tmp_path, tiny_transformer, method):
    encoder = shutil.copytree(tiny_transformer, tmp_path / "encoder")
    model = str(encoder) if method == "curriculum" else {"name": "bigru", "hidden": 8}
    done = lnrc.train(
        file,
        test=NEW,
        out=tmp_path / "m",
        method=method,
        model=model,
        overrides=["learning_rate=0.01"],
        target_recall=0.3,
        epochs=1,
        noise_rate=0.1 if method == "co-teaching" else None,
        vector_size=8,
    )
    shutil.rmtree(encoder)
    found = lnrc.predict(tmp_path / "m", NEW)
    assert measure(found.probability.to_numpy(), NEW.label.to_numpy(), done.threshold) == done.test


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "forward"}, "--noise-rate"),
        ({"epochs": 0}, "greater than 0"),
        ({"target_precision": 90}, "Write 90% as 0.9"),
        ({"overrides": ["seeds=2"]}, "cannot be set here"),
        ({"test": NEW[["question1", "question2"]]}, "has no labels"),
    ],
)
def test_bad_input_is_refused_before_any_training(file, tmp_path, options, message):
    with pytest.raises(lnrc.InputError, match=message):
        lnrc.train(file, out=tmp_path / "model", **options)


@pytest.mark.slow
def test_a_sweeps_winner_is_exported(file, tmp_path):
    test = write_pairs(tmp_path / "test.csv", NEW.to_numpy().tolist())
    data = {"mine": {"train": file, "test": test, "vector_size": 8, "raw_rows": True}}
    spec = tiny_spec(datasets=data, methods=["standard", "guided", "lexical"], noise_rates=[0, 0.2])
    sweep_inline(spec, tmp_path / "runs")
    results = lnrc.results(tmp_path / "runs").query("noise_rate == 0.2").set_index("method")
    where = {"sweep": tmp_path / "runs", "out": tmp_path / "model"}
    assert (
        lnrc.export(spec, noise=0.2, **where) == f"mine, 20% noise, {results.dev_accuracy.idxmax()}"
    )
    # A saved network averages both orders of a pair, so only the lexical model scores the same.
    for method, tolerance in (("lexical", 0), ("guided", 0.03)):
        lnrc.export(spec, noise=0.2, method=method, **where)
        accuracy = (lnrc.predict(where["out"], NEW).predicted_label == NEW.label).mean()
        assert accuracy == pytest.approx(results.test_accuracy[method], abs=tolerance)
    with pytest.raises(lnrc.InputError, match=r"--noise one of these, which are finished: 0, 0\.2"):
        lnrc.export(spec, **where)
    with pytest.raises(lnrc.InputError, match="no finished cell"):
        lnrc.export(spec, ["epochs=3"], **where)


@pytest.mark.slow
def test_train_with_trials_saves_the_model_that_its_search_chose(call, tmp_path):
    pairs = write_pairs(tmp_path / "pairs.csv", sample_rows()[:200])
    common = "train", pairs, "model.hidden=8", "--method", "standard", "--epochs", 4
    code, out, _ = call(
        *common,
        "learning_rate=0.00001",
        "space.learning_rate=[0.00001, 0.01]",
        "space.model.dropout=[0, 0.1]",
        "--trials",
        4,
        "--out",
        "searched",
        "--json",
    )
    chosen = json.loads(out)["searched"]
    assert (code, set(chosen)) == (0, {"learning_rate", "model.dropout"})
    assert chosen["learning_rate"] == 0.01
    call(*common, *(f"{key}={value}" for key, value in chosen.items()), "--out", "told")
    assert lnrc.predict("searched", pairs).equals(lnrc.predict("told", pairs))


def test_a_loaded_model_scores_lists_and_frames_as_predict_does(trained):
    model, expected = lnrc.load(trained.folder), lnrc.predict(trained.folder, NEW)
    pairs = NEW[["question1", "question2"]].to_numpy().tolist()
    assert model.predict_proba(NEW)[:, 1].tolist() == expected.probability.tolist()
    assert model.predict(pairs).tolist() == expected.predicted_label.tolist()
    one = expected.probability[5]
    assert model.predict_proba(pairs[5:6])[0] == pytest.approx([1 - one, one], abs=2e-6)
    assert (model.predict([]).shape, expected.label.equals(NEW.label)) == ((0,), True)
    with pytest.raises(lnrc.InputError, match="Item 0 is not a pair"):
        model.predict(pairs[0])


def test_a_blank_text_is_never_a_match(trained, caplog):
    frame = pd.DataFrame({"q1": ["", " ", "buy a car"], "q2": ["", "buy a car", "buy a car"]})
    assert lnrc.predict(trained.folder, frame).predicted_label.tolist() == [0, 0, 1]
    assert "never a match: 2." in caplog.text


def test_a_network_ships_only_if_it_helps_on_dev():
    random = np.random.RandomState(0)
    lexical, own = random.normal(0, 2, (2, 2000))
    labels = (random.rand(2000) < expit(lexical + own)).astype(np.int8)
    blends, rule = [Blend(network=1, lexical=1), LEXICAL_ALONE], Selection(labels, "accuracy", None)
    assert assemble._choose_blend(blends, (own, lexical), rule, True) == blends[0]
    assert assemble._choose_blend(blends, (-own, lexical), rule, True) == LEXICAL_ALONE


def test_one_override_may_be_a_plain_string(tmp_path):
    pairs = write_pairs(tmp_path / "pairs.csv", sample_rows()[:100])
    with pytest.raises(lnrc.InputError, match="trains no network, so leave out batch_size"):
        lnrc.train(pairs, method="lexical", overrides="batch_size=8", out=tmp_path / "model")
