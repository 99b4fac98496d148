"""The Siamese BiGRU (Li 2019): one recurrent layer reads both sentences, and a head compares them.

Shapes: B pairs, T tokens, H units of all directions.
"""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from lnrc.config.settings import Count, Params, at_most
from lnrc.corpus.corpus import Texts
from lnrc.models.base import Model
from lnrc.models.batches import filled
from lnrc.models.ops.layers import Dropout
from lnrc.models.ops.recurrence import final_states
from lnrc.text.sentences import EMPTY
from lnrc.utils.arrays import Indices


class Steps(NamedTuple):
    """Every sentence's first token, then every second token, and so on, longest sentence first."""

    tokens_T: Tensor
    counts: Tensor
    """How many sentences reach each step. PyTorch wants this on the host."""
    place_2B: Tensor


class BiGRU(Model):
    """The BiGRU's hyperparameters, with the defaults of the thesis."""

    name: ClassVar[str] = "bigru"
    protocol: ClassVar[Params] = {
        "epochs": 75,
        "batch_size": 256,
        "learning_rate": 0.0015,
        "optimiser": "qhadam",
        "schedule": "staircase",
        "balance_classes": True,
        "swap_pairs": True,
    }

    hidden: Annotated[Count, at_most(4096)] = 100
    cell: Literal["gru", "lstm"] = "gru"
    bidirectional: bool = True
    dropout: float = Field(0.4, ge=0, lt=1)

    def build(self, vectors: Tensor) -> "Network":
        """Make a fresh network."""
        return Network(self, vectors)

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> Steps:
        """Lay tokens out by time step, with no padding."""
        lengths = texts.sentences.lengths(pairs.ravel())
        order = np.argsort(-lengths, kind="stable")
        reached = np.arange(lengths.max())[:, None] < lengths[order]
        step, sentence = np.nonzero(reached)
        starts = texts.sentences.bounds[pairs.ravel()[order]]
        tokens = texts.sentences.tokens[starts[sentence] + step]
        tokens_T, place_2B = (
            torch.from_numpy(each).to(device, non_blocking=True)
            for each in (filled(tokens, EMPTY), order.argsort())
        )
        return Steps(tokens_T, torch.from_numpy(reached.sum(axis=1)), place_2B)


class Network(nn.Module):
    """Encode, take the final states, and predict through three linear layers."""

    vectors: Tensor

    def __init__(self, model: BiGRU, vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        kind = {"gru": nn.GRU, "lstm": nn.LSTM}[model.cell]
        self.recurrent = kind(vectors.shape[1], model.hidden, bidirectional=model.bidirectional)
        states, hidden = model.hidden * (1 + model.bidirectional), model.hidden
        self.head = nn.Sequential(
            *(nn.Linear(4 * states, 2 * hidden), nn.ReLU(), Dropout(model.dropout)),
            *(nn.Linear(2 * hidden, hidden), nn.ReLU(), Dropout(model.dropout)),
            nn.Linear(hidden, 2),
        )

    def forward(self, steps: Steps) -> Tensor:
        """Return logits of shape (B, 2)."""
        return self.classify(self.encode(steps))

    def encode(self, steps: Steps) -> Tensor:
        """Return each pair's hidden state, of shape (B, 4H): its sides' final states, compared."""
        words_TC = self.vectors.index_select(0, steps.tokens_T)
        states_2BH = final_states(self.recurrent, words_TC, steps.counts)[steps.place_2B]
        left_BH, right_BH = states_2BH.unflatten(0, (-1, 2)).unbind(1)
        return torch.cat([left_BH, right_BH, (left_BH - right_BH).abs(), left_BH * right_BH], 1)

    def classify(self, features: Tensor) -> Tensor:
        """Return the logits of hidden states."""
        logits_B2: Tensor = self.head(features)
        return logits_B2
