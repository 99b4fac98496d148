import shutil
import sys

import pytest
import torch

import lnrc
from lnrc.config.training import TrainConfig
from lnrc.methods import Standard
from lnrc.plugins.registry import make_model
from lnrc.training.epochs import plan_epochs
from lnrc.training.run import Run, RunConfig
from tests.support import CPU, save_tiny_transformer, sweep_inline, write_spec


def test_a_folder_is_named_by_its_files_and_not_by_its_place(tiny_transformer, tmp_path):
    shutil.copytree(tiny_transformer, tmp_path / "encoder")
    spec = write_spec(tmp_path, model="./encoder", epochs=1)
    (job,) = sweep_inline(spec, tmp_path / "out")
    assert (job.config.training.optimiser, job.config.training.batch_size) == ("adamw", 40)
    assert lnrc.results(tmp_path / "out").model.tolist() == ["hf:encoder"]
    assert not any(str(tmp_path) in path.read_text() for path in tmp_path.glob("out/**/*.json"))

    (tmp_path / "encoder").rename(tmp_path / "moved")
    spec = write_spec(tmp_path, model="hf:moved", epochs=1)
    assert sweep_inline(spec, tmp_path / "out") == []
    save_tiny_transformer(tmp_path / "moved", seed=1)
    assert len(sweep_inline(spec, tmp_path / "out")) == 1


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_any_head_gives_two_logits(corpus, tmp_path, outputs):
    model = make_model({"name": f"hf:{save_tiny_transformer(tmp_path, outputs=outputs)}"})
    logits = model.build(torch.empty(0))(model.collate(corpus, corpus.train.pairs[:4], CPU))
    assert logits.shape == (4, 2)
    assert logits[:, 0].any() == (outputs > 1)


def test_batches_are_grouped_by_length_and_hold_each_row_once(corpus, tiny_transformer):
    model = make_model({"name": f"hf:{tiny_transformer}"})
    run = Run(corpus, RunConfig(Standard(), model, TrainConfig(batch_size=20)), 0)
    batches = [step.rows for step in plan_epochs(run)[0].steps()]
    assert sorted(row for batch in batches for row in batch) == list(range(121))
    lengths = [corpus.sentences.lengths(corpus.train.pairs[rows]).sum(axis=1) for rows in batches]
    assert sum(each.max() - each.min() for each in lengths) <= max(map(max, lengths)) - min(
        map(min, lengths)
    )


def test_faults_are_named(tiny_transformer, tmp_path, monkeypatch):
    for name, message in [(tmp_path / "absent", "no folder"), (tmp_path, "cannot be loaded")]:
        with pytest.raises(lnrc.InputError, match=message):
            make_model({"name": f"hf:{name}"})
    with pytest.raises(lnrc.InputError, match="Lower max_length"):
        make_model({"name": f"hf:{tiny_transformer}", "max_length": 999})
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(lnrc.InputError, match="needs the encoders extra"):
        make_model({"name": f"hf:{tiny_transformer}"})


def test_a_decoders_two_texts_get_a_token_between_them(corpus, tiny_transformer, tmp_path):
    import tokenizers
    import transformers

    vocabulary = {word: n for n, word in enumerate(["<end>", "<unk>", *corpus.words])}
    pieces = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    pieces.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="<end>")
    fast.save_pretrained(tmp_path)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "vocab_size": len(vocabulary)}
    config = transformers.GPT2Config(**sizes, eos_token_id=0, bos_token_id=0)
    transformers.GPT2ForSequenceClassification(config).save_pretrained(tmp_path)
    model, (a, b) = make_model({"name": f"hf:{tmp_path}"}), corpus.train.pairs[0]
    (numbers,) = model.collate(corpus, corpus.train.pairs[:1], CPU)["input_ids"].tolist()
    assert fast.convert_ids_to_tokens(numbers) == f"{corpus.raw[a]} <end> {corpus.raw[b]}".split()
    assert make_model({"name": f"hf:{tiny_transformer}"}).separator == ""
