"""The final states of a one-layer GRU or LSTM over packed steps.

On a GPU this is PyTorch's own, always in float32. On a CPU that fills a gradient the size of the
whole batch at every step, so the same formulas are spelt out here, on the layer's own parameters.
Shapes: N sentences, T tokens, C inputs, H units.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import PackedSequence

from lnrc.models.ops.products import affine

State = tuple[Tensor, ...]


def final_states(layer: nn.RNNBase, inputs_TC: Tensor, counts: Tensor) -> Tensor:
    """Join the directions' final states. `counts` has the sentences that reach each step.

    Any inputs beyond the sum of the counts are fillers.
    """
    sizes = counts.tolist()
    if not inputs_TC.is_cpu:
        # Whatever type autocast is given, it runs cuDNN's layer in float16, which can overflow.
        with torch.autocast("cuda", enabled=False):
            _, final = layer(PackedSequence(inputs_TC[: sum(sizes)].float(), counts))
        return torch.cat((final[0] if isinstance(final, tuple) else final).unbind(), 1)
    states = []
    for backwards, (weight, state_weight, bias, state_bias) in enumerate(layer.all_weights):
        gates = affine([inputs_TC], weight, bias).float()
        steps = gates.split([*sizes, len(gates) - sum(sizes)])[:-1]
        # Each new shape of the steps' small products would compile a kernel in bfloat16.
        with torch.autocast("cpu", enabled=False):
            states.append(
                _run(layer, steps[::-1] if backwards else steps, state_weight, state_bias)
            )
    return torch.cat(states, 1)


def _run(layer: nn.RNNBase, steps: State, weight: Tensor, bias: Tensor) -> Tensor:
    """Run one direction. At its end, a sentence leaves the batch, or joins it if backwards."""
    cell, parts = (_lstm, 2) if isinstance(layer, nn.LSTM) else (_gru, 1)
    state: State = (steps[0].new_zeros(0, layer.hidden_size),) * parts
    finished = []
    for gates in steps:
        if (joining := len(gates) - len(state[0])) < 0:
            finished.append(state[0][joining:])
        if joining:
            state = tuple(nn.functional.pad(each, (0, 0, 0, joining)) for each in state)
        state = cell(gates, linear(state[0], weight, bias), state)
    return torch.cat([state[0], *reversed(finished)])


def _gru(by_input: Tensor, by_state: Tensor, state: State) -> State:
    sizes = [2 * state[0].shape[1], state[0].shape[1]]
    (gates, new), (state_gates, state_new) = by_input.split(sizes, 1), by_state.split(sizes, 1)
    reset, update = (gates + state_gates).sigmoid().chunk(2, 1)
    return (new.addcmul(reset, state_new).tanh().lerp(state[0], update),)


def _lstm(by_input: Tensor, by_state: Tensor, state: State) -> State:
    write, keep, new, read = (by_input + by_state).chunk(4, 1)
    memory = keep.sigmoid() * state[1] + write.sigmoid() * new.tanh()
    return read.sigmoid() * memory.tanh(), memory
