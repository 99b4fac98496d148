"""Inductor and Triton compile RE2's step for a card that is not there. Nothing is executed.

`make test-cuda-compile ARCHITECTURE=sm_90` runs this with PyTorch's CUDA build. Autograd cannot run
on a card that is absent, so the graphs are traced on the CPU, and their tensors are then said to be
on the card. Inductor's passes that rewrite a graph are left out.
"""

import os
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.device_interface import CudaInterface
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor import config, decomposition
from torch._inductor.codecache import PyCodeCache
from torch._inductor.graph import GraphLowering
from torch._inductor.runtime import triton_helpers
from torch._inductor.virtualized import V
from torch._subclasses import FakeTensorMode
from torch.fx.passes.fake_tensor_prop import FakeTensorProp
from torch.utils import _triton

from lnrc.config.training import TrainConfig
from lnrc.loading.datasets import synthetic_corpus
from lnrc.methods import Standard
from lnrc.models import RE2, re2, re2_static
from lnrc.training.epochs import PlannedStep
from lnrc.training.run import Run, RunConfig
from lnrc.training.static.engine import StaticEngine

ARCHITECTURE = int(os.environ.get("ARCHITECTURE", "sm_86").removeprefix("sm_"))
CARD = torch.device("cuda", 0)
KERNEL = re.compile(r"(?s)async_compile.triton\('(\w+)', '''(.*?)'''")


def graphs_of_a_run(precision, monkeypatch):
    """Take a step of the paper's RE2 and score dev, keeping each graph that would be compiled."""
    graphs = []

    def keep(graph, inputs):
        graphs.append(graph)
        return make_boxed_func(graph)

    backend = aot_autograd(
        fw_compiler=keep,
        decompositions=decomposition.select_decomp_table(),
        partition_fn=min_cut_rematerialization_partition,
    )
    traced = torch.compile(re2_static.logits, backend=backend, fullgraph=True, dynamic=False)
    monkeypatch.setattr(re2, "compiled_logits", lambda: traced)
    training = TrainConfig(precision=precision)
    run = Run(synthetic_corpus(1000, 300), RunConfig(Standard(), RE2(), training), seed=0)
    engine = StaticEngine(torch.device("cpu"), compiled=True)
    learner = Standard().learner(engine.setup(run))
    engine.train_step(run, learner).epoch([PlannedStep(np.arange(100), 0, 0.001)])
    engine.evaluator(run, run.corpus.dev).network_log_odds(learner.network)
    return graphs


def generated_code(graph):
    """Move a graph to the card, and return the module that Inductor writes for it."""
    mode, inputs = FakeTensorMode(), []
    for node in graph.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", CARD)
        if node.op == "placeholder":
            value = node.meta["val"]
            with mode:
                like = {"dtype": value.dtype, "device": CARD}
                inputs.append(torch.empty_strided(value.shape, value.stride(), **like))
    graph.recompile()
    FakeTensorProp(graph, mode).propagate_dont_convert_inputs(*inputs)
    with V.set_fake_mode(mode), V.set_debug_handler(torch._inductor.debug.DebugContext()):
        lowering = GraphLowering(graph, inputs)
        with V.set_graph_handler(lowering):
            lowering.run(*inputs)
            return lowering.codegen()[0].value


@pytest.fixture(autouse=True)
def _keep_binaries():
    with config.patch(use_static_cuda_launcher=False):
        yield


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_each_kernel_compiles(precision, monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    graphs = graphs_of_a_run(precision, monkeypatch)
    assert len(graphs) == 3  # Forward, backward and scoring.

    pretend_there_is_a_card(monkeypatch)
    for graph in graphs:
        kernels = KERNEL.findall(generated_code(graph))
        assert len(kernels) > 10
        for name, source in kernels:
            kernel = getattr(PyCodeCache.load(source), name)
            assert kernel._precompile_config(kernel.configs[0]).kernel.asm["cubin"]
        print(f"{len(kernels)} kernels in {precision} for sm_{ARCHITECTURE}")


def pretend_there_is_a_card(monkeypatch):
    major, minor = divmod(ARCHITECTURE, 10)
    card = SimpleNamespace(name="absent", major=major, minor=minor, total_memory=24 << 30)
    vars(card).update(multi_processor_count=80, max_threads_per_multi_processor=1536)
    vars(card).update(regs_per_multiprocessor=65536, warp_size=32)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device=None: card)
    monkeypatch.setattr(CudaInterface, "get_device_properties", lambda device=None: card)
    monkeypatch.setattr(triton_helpers, "set_driver_to_gpu", lambda: None)
    monkeypatch.setattr("torch._inductor.scheduler.has_triton", lambda: True)
    monkeypatch.setattr(_triton, "triton_hash_with_backend", lambda: "absent")
