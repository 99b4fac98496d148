"""Pretrained models as people really save them."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

import lnrc
from lnrc.corpus.corpus import Texts
from lnrc.encoders.encoder import Encoder
from lnrc.plugins.registry import make_model
from tests.support import CPU


@pytest.mark.parametrize("kind", ["hf", "siamese", "encoder"])
def test_a_folder_with_no_tokeniser_is_refused(tiny_encoder, tmp_path, kind):
    folder = shutil.copytree(tiny_encoder, tmp_path / "a", ignore=shutil.ignore_patterns("tok*"))
    options = {"encoder": folder} if kind == "encoder" else {"model": f"{kind}:{folder}"}
    with pytest.raises(lnrc.InputError, match="no tokeniser's files"):
        lnrc.train(tmp_path / "unread.csv", out=tmp_path / "m", **options)


@pytest.mark.parametrize(("kind", "what"), [("hf", "Pairs"), ("siamese", "Texts")])
def test_robertas_reserved_positions_are_not_used(tiny_encoder, tmp_path, caplog, kind, what):
    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=10**30)
    tokeniser.save_pretrained(tmp_path)
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.RobertaConfig(
        vocab_size=len(tokeniser), max_position_embeddings=33, pad_token_id=0, **sizes
    )
    transformers.RobertaModel(config).save_pretrained(tmp_path)
    texts, pairs = Texts(None, ["car " * 50, "a car"], None, None), np.array([[0, 1]])
    (model := make_model({"name": f"{kind}:{tmp_path}"})).warn_of_cuts(texts, pairs)
    assert model.build(None)(model.collate(texts, pairs, CPU)).isfinite().all()
    assert f"{what} cut at the 32 word pieces" in caplog.text
    # Runs on shorter texts were stored under this.
    assert model.recipe().get("max_length", 33) == 33


def test_a_cpu_runs_half_precision_weights_in_float32(tiny_encoder, tmp_path):
    SentenceTransformer(str(tiny_encoder)).half().save(str(tmp_path))
    assert Encoder.find(str(tmp_path)).load().dtype == torch.float32


def test_a_hub_model_needs_no_config_if_it_lists_its_modules(tiny_encoder, tmp_path, monkeypatch):
    static = StaticEmbedding(
        transformers.AutoTokenizer.from_pretrained(tiny_encoder), embedding_dim=4
    )
    SentenceTransformer(modules=[static]).save(str(folder := tmp_path / "commit"))
    assert Encoder.find(str(folder)).embeddings(["a car"]).shape == (1, 4)
    on_disk = transformers.utils.cached_file
    monkeypatch.setattr(
        transformers.utils, "cached_file", lambda _, name, **__: on_disk(folder, name)
    )
    assert Encoder.find("owner/static").revision == "commit"
    (folder / "modules.json").unlink()
    with pytest.raises(lnrc.InputError, match=r"has no config\.json [^.]*\.$"):
        Encoder.find("owner/other")
