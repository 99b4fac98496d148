"""The exported part of a `siamese:` model, beside its frozen encoder and a plain fine-tuning.

Usage: python benchmarks/siamese.py OUT.csv DATA SET ENCODER [SEED]...

Each way gets the same 2,000 pairs of DATA/SET, with 30% of the labels flipped, and is scored by the
average precision of its cosine on 2,000 test pairs. sentence-transformers' trainer runs for as many
epochs as lnrc's, with the contrastive loss, and needs `sentence-transformers[train]`. All multiply
in bfloat16 if the processor can. Each seed, by default 0 to 2, adds rows to OUT.csv.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
)
from sentence_transformers.sentence_transformer import losses
from shipping import read
from sklearn.metrics import average_precision_score

import lnrc

PAIRS, FLIPPED, EPOCHS = 2000, 0.3, 2


def cosines(model: SentenceTransformer, pairs: pd.DataFrame) -> np.ndarray:
    """Score pairs."""
    return model.similarity_pairwise(model.encode([*pairs.q1]), model.encode([*pairs.q2])).numpy()


def ways(
    train: pd.DataFrame, encoder: str, seed: int, folder: str
) -> Iterator[tuple[str, SentenceTransformer]]:
    """Yield each way's name and model."""
    lnrc.train(train, out=f"{folder}/model", model=f"siamese:{encoder}", seed=seed)
    yield "lnrc", SentenceTransformer(f"{folder}/model/transformer")
    yield "frozen", (model := SentenceTransformer(encoder))
    settings = SentenceTransformerTrainingArguments(
        folder,
        num_train_epochs=EPOCHS,
        per_device_train_batch_size=16,
        learning_rate=2e-5,
        warmup_steps=0.1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        seed=seed,
    )
    pairs = Dataset.from_pandas(train.astype({"label": float}))
    SentenceTransformerTrainer(model, settings, pairs, loss=losses.ContrastiveLoss(model)).train()
    yield "contrastive", model


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"
    out, data, encoder = Path(sys.argv[1]), Path(*sys.argv[2:4]), sys.argv[4]
    whole, held = (read(data / f"{split}.csv.gz", None) for split in ("train", "test"))
    for seed in map(int, sys.argv[5:] or range(3)):
        train = whole.sample(PAIRS, random_state=seed, ignore_index=True)
        train["label"] ^= np.random.RandomState(seed).permutation(PAIRS) < FLIPPED * PAIRS
        test = held[~held[["q1", "q2"]].isin({*train.q1, *train.q2}).any(axis=1)][:PAIRS]
        with tempfile.TemporaryDirectory() as folder:
            for name, model in ways(train, encoder, seed, folder):
                score = round(average_precision_score(test.label, cosines(model, test)), 4)
                table = pd.DataFrame([{"way": name, "seed": seed, "average_precision": score}])
                table.to_csv(out, mode="a", header=not out.exists(), index=False)
    print(pd.read_csv(out).drop(columns="seed").groupby("way").mean().round(3).to_string())
