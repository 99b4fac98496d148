"""`siamese:` models, and the parts of models that sentence-transformers opens by itself."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import logit
from sentence_transformers import CrossEncoder, SentenceTransformer
from sklearn.metrics import average_precision_score

import lnrc
from lnrc.plugins.registry import make_model
from tests.support import CPU, sample_rows, save_tiny_transformer, sweep_inline, tiny_spec

PAIRS = pd.DataFrame(sample_rows()[:500], columns=["q1", "q2", "label"])
TEST = PAIRS[400:]
BOTH = [*zip(TEST.q1, TEST.q2, strict=True)]


def trained(folder, model, **options):
    settings = {"method": "standard", "epochs": 2, "vector_size": 4, "test": TEST} | options
    return lnrc.train(PAIRS[:400], ["learning_rate=0.003"], out=folder, model=model, **settings)


def assert_scores_as_reported(scores, part):
    assert ((scores >= part.threshold) == TEST.label).mean() == part.quality["test"].accuracy
    expected = average_precision_score(TEST.label, scores.clip(0))
    assert part.quality["test"].average_precision == pytest.approx(expected, abs=1e-3)


def test_the_hidden_state_sums_to_the_cosine(corpus, tiny_encoder):
    model = make_model({"name": f"siamese:{tiny_encoder}"})
    hidden = model.build(None).eval().encode(model.collate(corpus, corpus.train.pairs[:5], CPU))
    plain = SentenceTransformer(str(tiny_encoder))
    cosines = plain.similarity_pairwise(*map(plain.encode, corpus.sides(corpus.train.pairs[:5])))
    torch.testing.assert_close(hidden.sum(1), cosines)


def test_a_cross_encoder_is_refused(tiny_transformer):
    with pytest.raises(lnrc.InputError, match="is a cross-encoder"):
        make_model({"name": f"siamese:{tiny_transformer}"})


@pytest.mark.slow
def test_sentence_transformers_opens_the_encoder_with_its_prompt(
    tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr("lnrc.shipping.from_pairs.is_clearly_behind", lambda *_: False)
    source = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (source / "README.md").write_text('Use "query: ".')
    done = trained(tmp_path / "m", f"siamese:{source}")
    shutil.rmtree(source)
    alone = SentenceTransformer(str(tmp_path / "m/transformer"))
    cosines = alone.similarity_pairwise(alone.encode([*TEST.q1]), alone.encode([*TEST.q2])).numpy()
    assert (done.method, done.part.opens_with) == ("standard", "SentenceTransformer")
    assert alone.prompts[alone.default_prompt_name] == "query: "
    assert_scores_as_reported(cosines, done.part)
    # The model's log-odds are a line through the cosine.
    model = lnrc.load(tmp_path / "m")
    assert np.corrcoef(logit(model.predict_proba(BOTH)[:, 1]), cosines)[0, 1] > 0.9999
    rows = model.match([*TEST.q1[:20]], threshold=0)
    scored = model.predict_proba(rows[["text_a", "text_b"]])[:, 1]
    assert [*rows.pair_probability] == pytest.approx(scored, abs=1e-4)


@pytest.mark.parametrize("classes", [("a",), ("a", "b"), ("duplicate", "other")])
def test_an_exported_cross_encoder_gives_the_networks_probability(corpus, tmp_path, classes):
    source = save_tiny_transformer(tmp_path / "source", outputs=len(classes))
    config = json.loads((source / "config.json").read_text())
    config |= {"id2label": dict(enumerate(classes)), "label2id": None}
    config["sentence_transformers"] = {"activation_fn": "torch.nn.Identity"}
    (source / "config.json").write_text(json.dumps(config))
    model, pairs = make_model({"name": f"hf:{source}", "max_length": 12}), corpus.train.pairs[:9]
    with torch.no_grad():
        for parameter in (network := model.build(None).eval()).parameters():
            parameter.normal_(0, 0.5)
        expected = network(model.collate(corpus, pairs, CPU)).softmax(1)[:, 1]
    model.exported(network.state_dict(), tmp_path / "part")
    found = CrossEncoder(str(tmp_path / "part")).predict([*zip(*corpus.sides(pairs), strict=True)])
    assert found == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.slow
def test_a_cross_encoder_is_reported_as_its_library_scores_it(tiny_transformer, tmp_path):
    done = trained(tmp_path, f"hf:{tiny_transformer}")
    assert done.part.opens_with == "CrossEncoder"
    assert_scores_as_reported(CrossEncoder(str(tmp_path / "transformer")).predict(BOTH), done.part)


@pytest.mark.slow
def test_a_searchs_winner_is_exported_and_the_output_says_how_to_open_it(
    tiny_encoder, tmp_path, caplog
):
    caplog.set_level("INFO", "lnrc")
    search = {"space": {"learning_rate": [0.001, 0.01]}, "trials": 2}
    spec = tiny_spec(model=f"siamese:{tiny_encoder}", methods=["guided"], **search)
    assert len(sweep_inline(spec, tmp_path / "runs")) == 2
    assert sweep_inline(spec, tmp_path / "runs") == []
    lnrc.export(spec, sweep=tmp_path / "runs", out=tmp_path / "m")
    assert f"SentenceTransformer('{tmp_path}/m/transformer'), with a threshold of" in caplog.text
    assert SentenceTransformer(str(tmp_path / "m/transformer")).encode("a car").shape == (16,)
