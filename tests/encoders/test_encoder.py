"""A pretrained encoder: its scores, their cache, and its place in sweeps and saved models."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import torch

import lnrc
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.model import fit_label_model
from lnrc.plugins.registry import make_model
from lnrc.training.run import RunConfig
from tests.support import (
    CPU,
    flipped_rows,
    sample_rows,
    save_tiny_transformer,
    sweep_inline,
    tiny_spec,
    write_pairs,
)


def test_scores_follow_the_encoders_own_pooling_and_prompt(corpus, tiny_encoder, tmp_path):
    import transformers
    from sentence_transformers import SentenceTransformer

    own = SentenceTransformer(str(tiny_encoder), prompts={"q": "how "}, default_prompt_name="q")
    own.save(str(tmp_path))
    pooling = tmp_path / "1_Pooling/config.json"
    pooling.write_text(pooling.read_text().replace('"mean"', '"max"'))
    pairs = corpus.train.pairs[:5]
    model = transformers.AutoModel.from_pretrained(tiny_encoder)
    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_encoder)

    def embed(number):
        pieces = tokeniser("how " + corpus.raw[number], return_tensors="pt")
        return model(**pieces).last_hidden_state.amax(1)

    expected = [-torch.cosine_similarity(embed(a), embed(b)).acos().item() for a, b in pairs]
    assert Encoder.find(str(tmp_path)).scores(corpus, pairs) == pytest.approx(expected, abs=1e-4)


def test_a_cross_encoder_scores_both_orders(corpus, tiny_transformer):
    import transformers

    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_transformer)
    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_transformer)
    a, b = (corpus.raw[number] for number in corpus.train.pairs[0])
    logits = model(**tokeniser([a, b], [b, a], return_tensors="pt")).logits
    (score,) = Encoder.find(str(tiny_transformer)).scores(corpus, corpus.train.pairs[:1])
    assert score == pytest.approx((logits[:, 1] - logits[:, 0]).mean().item(), abs=1e-6)


def test_only_new_texts_are_encoded_and_a_damaged_cache_is_passed_over(empty_cache, caplog):
    asked, encoder = [], Encoder("name", "revision")

    def encode(texts):
        asked.extend(texts)
        return np.array([[len(text)] for text in texts], np.float32)

    encoder._rows(["a", "bb", "a"], encode)
    assert encoder._rows(["ccc", "bb"], encode).tolist() == [[3], [2]]
    assert asked == ["a", "bb", "ccc"]
    next(empty_cache.glob("embeddings/*/cache.db")).write_text("not a database" * 100)
    assert encoder._rows(["bb"], encode).tolist() == [[2]]
    assert "Delete it" in caplog.text


def test_a_run_is_keyed_by_the_encoders_content_and_not_its_place(tiny_encoder, tmp_path):
    def trainings(encoder):
        spec = tiny_spec(methods=[{"name": "lexical", "params": {"encoder": str(encoder)}}])
        return len(sweep_inline(spec, tmp_path / "out")), spec

    assert trainings(tiny_encoder)[0] == 1
    count, spec = trainings(moved := shutil.copytree(tiny_encoder, tmp_path / "moved"))
    assert count == 0
    lnrc.export(spec, sweep=tmp_path / "out", out=tmp_path / "model")
    assert (tmp_path / "model/encoder/config.json").is_file()
    assert trainings(save_tiny_transformer(moved, outputs=0, seed=1))[0] == 1


def test_a_model_holds_its_encoder_and_scores_as_it_was_measured(tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    test = pd.DataFrame(sample_rows()[3000:3200], columns=["q1", "q2", "label"])
    pairs = write_pairs(tmp_path / "a.csv", flipped_rows(500, 0.1)[0])
    small = {"model": {"hidden": 8}, "epochs": 1, "vector_size": 8}
    done = lnrc.train(pairs, test=test, encoder=encoder, out=tmp_path / "m", **small)
    shutil.rmtree(encoder)
    assert (lnrc.load(tmp_path / "m").predict(test) == test.label).mean() == done.test.accuracy
    card = json.loads((tmp_path / "m/model.json").read_text())
    assert (card["format"], card["encoder"]["name"], done.advice) == (4, None, None)


def test_a_missing_encoder_is_named_before_the_pairs_are_read(tiny_encoder, tmp_path, monkeypatch):
    (pairs := tmp_path / "empty.csv").touch()
    calls = lnrc.audit, lambda *a, **k: lnrc.train(*a, out=tmp_path / "m", **k)
    for call in calls:
        with pytest.raises(lnrc.InputError, match="There is no folder"):
            call(pairs, encoder=tmp_path / "absent")
    with pytest.raises(lnrc.InputError, match="serves the methods lexical and guided"):
        calls[1](pairs, encoder=tiny_encoder, method="gce")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for call in calls:
        with pytest.raises(lnrc.InputError, match=r"pip install '\.\[encoders\]'"):
            call(pairs, encoder=shutil.copytree(tiny_encoder, tmp_path / "e", dirs_exist_ok=True))


def edited(folder, to, name="config.json", **changes):
    path = shutil.copytree(folder, to) / name
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))
    return str(to)


def test_a_cross_encoders_class_names_say_which_output_is_the_match(
    corpus, tiny_transformer, tmp_path
):
    named = edited(tiny_transformer, tmp_path / "a", id2label={0: "duplicate", 1: "other"})
    pairs = corpus.train.pairs[:5]
    usual, turned = (Encoder.find(str(e)).scores(corpus, pairs) for e in (tiny_transformer, named))
    assert turned == pytest.approx(-usual, abs=1e-6)
    models = [make_model({"name": f"hf:{each}"}) for each in (tiny_transformer, named)]
    usual, turned = (m.build(None).eval()(m.collate(corpus, pairs, CPU)) for m in models)
    assert torch.equal(turned, usual.flip(1))


def test_e5_gets_the_prefix_that_its_card_asks_for(tiny_encoder, tmp_path):
    (shutil.copytree(tiny_encoder, tmp_path / "a") / "README.md").write_text('Use "query: ".')
    plain, prefixed = (Encoder.find(str(each)) for each in (tiny_encoder, tmp_path / "a"))
    assert prefixed.embeddings(["a car"]) == pytest.approx(plain.embeddings(["query: a car"]))


def test_a_reranker_on_a_causal_model_scores_pairs(corpus, tiny_encoder, tmp_path):
    import transformers
    from sentence_transformers import CrossEncoder

    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    tokeniser.add_tokens(["yes", "no"])
    tokeniser.save_pretrained(tmp_path / "base")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokeniser), num_hidden_layers=1, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "base")
    (own := CrossEncoder(str(tmp_path / "base"))).save(str(tmp_path / "saved"))
    a, b = (corpus.raw[number] for number in corpus.train.pairs[0])
    expected = own.predict([(a, b), (b, a)], activation_fn=lambda x: x).mean()
    found = Encoder.find(str(tmp_path / "saved")).scores(corpus, corpus.train.pairs[:1])
    assert found == pytest.approx([expected], abs=1e-5)


def test_a_model_with_code_of_its_own_is_refused_for_that(tiny_encoder, tmp_path):
    folder = edited(tiny_encoder, tmp_path / "a", auto_map={"AutoModel": "mine.OwnBertModel"})
    for load in (Encoder.find, lambda name: make_model({"name": f"hf:{name}"})):
        with pytest.raises(lnrc.InputError, match="needs remote code"):
            load(folder)


def test_a_bare_name_is_sought_under_sentence_transformers(tiny_encoder, monkeypatch):
    import transformers

    def cached_file(source, name, revision):
        if source != "sentence-transformers/bare":
            raise OSError("Not found.")
        return tiny_encoder / "config.json" if name == "config.json" else None

    monkeypatch.setattr(transformers.utils, "cached_file", cached_file)
    assert Encoder.find("bare").source == "sentence-transformers/bare"


def test_the_encoder_is_in_the_estimate_that_selects_the_epoch(tiny_encoder, tmp_path, monkeypatch):
    given = []

    def spy(corpus, encoder):
        given.append(encoder and encoder.source)
        return fit_label_model(corpus, encoder)

    monkeypatch.setattr("lnrc.label_model.dev_estimate.fit_label_model", spy)
    frame = pd.DataFrame(sample_rows()[2000:2150], columns=["q1", "q2", "label"])
    lnrc.train(frame, method="lexical", encoder=tiny_encoder, vector_size=4, out=tmp_path)
    assert given == [str(tiny_encoder)] * 2


def test_a_sweep_that_selected_without_its_encoder_exports_but_is_not_reused(
    tiny_encoder, tmp_path, monkeypatch
):
    spec = tiny_spec(methods=[{"name": "lexical", "params": {"encoder": str(tiny_encoder)}}])
    with monkeypatch.context() as patch:
        patch.setattr(RunConfig, "dev_encoder", None)
        sweep_inline(spec, tmp_path / "runs")
        lnrc.export(spec, sweep=tmp_path / "runs", out=tmp_path / "then")
    lnrc.export(spec, sweep=tmp_path / "runs", out=tmp_path / "now")
    assert (tmp_path / "now/model.json").read_text() == (tmp_path / "then/model.json").read_text()
    assert len(sweep_inline(spec, tmp_path / "runs")) == 1
