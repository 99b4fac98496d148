"""Small specs and files, and ways to run them with Ray and without."""

import csv
import io
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from lnrc.data.pairs import read_pairs
from lnrc.data.synthetic import synthetic_pairs
from lnrc.methods import METHODS
from lnrc.models.re2 import RE2
from lnrc.noise_spec import Noise
from lnrc.search.plan import make_plan
from lnrc.search.schedule import Schedule
from lnrc.spec import Protocol, Reading, Spec
from lnrc.spec_file import load_spec
from lnrc.store.folder import SweepFolder
from lnrc.training.loop import Trainer
from lnrc.training.training import Conditions, Training

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
CPU = torch.device("cpu")
CONDITIONS = Conditions(
    RE2(hidden=8), Protocol(epochs=3, batch_size=40, learning_rate=0.01), Noise(rate=0.2)
)

WITH_NETWORK = [name for name, method in METHODS.items() if method.networks]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data is not in ../shared")

_LOOPBACK_UP = (
    "import fcntl, socket, struct, subprocess, sys;"
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x49));"
    "sys.exit(subprocess.call(sys.argv[1:]))"
)


def tiny_spec(**changes):
    sizes = {"train_size": 80, "dev_size": 40, "test_size": 40}
    return {
        "datasets": {"tiny": {"source": "synthetic", "vector_size": 8, **sizes}},
        "noise_rates": [0.2],
        "methods": ["standard"],
        "model": {"hidden": 8},
        "epochs": 2,
        "batch_size": 40,
        "learning_rate": 0.01,
    } | changes


def write_spec(folder, **changes):
    path = folder / "spec.yaml"
    path.write_text(yaml.safe_dump(tiny_spec(**changes)))
    return path


@cache
def sample_rows():
    pairs = synthetic_pairs()
    return tuple(zip(pairs.first, pairs.second, pairs.labels.tolist(), strict=True))


def write_pairs(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("sentence1", "sentence2", "label"), *rows])
    return path


def read_content(folder, content, **options):
    """Read bytes or text as a file whose name says nothing."""
    (folder / "pairs").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_pairs(folder / "pairs", Reading.parse(options))


def rows_of(pairs):
    labels = [None] * len(pairs) if pairs.labels is None else pairs.labels.tolist()
    return list(zip(pairs.first, pairs.second, labels, strict=True))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def flipped_rows(count, rate):
    """The first synthetic rows with a share of the labels flipped, and which those are."""
    flips = np.random.RandomState(0).permutation(count) < rate * count
    rows = [(a, b, y ^ int(flip)) for (a, b, y), flip in zip(sample_rows(), flips, strict=False)]
    return rows, flips


def save_tiny_transformer(folder, outputs=2, seed=0):
    """Build a BERT from a config, with the synthetic corpus's words as its pieces."""
    import transformers

    words = sorted({word for row in sample_rows() for word in f"{row[0]} {row[1]}".split()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocabulary, model_max_length=128).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        num_labels=outputs,
    )
    torch.manual_seed(seed)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder


def default_method(name, epochs=3, **params):
    kind = METHODS[name]
    told = {"rho": 0.2} if "rho" in kind.key_names() else {}
    return kind.parse(told | kind.defaults(epochs) | params)


def train(training, device=CPU):
    trainer = Trainer(training, device)
    list(trainer.epochs())
    return trainer.outcome()


def sweep_inline(spec, out, fails=lambda job: False, stop_after=None):
    """Run a sweep's jobs in this process, in the place of Ray. Returns the jobs that ran."""
    plan, folder, ran = (
        make_plan(spec if isinstance(spec, Spec) else load_spec(spec)),
        SweepFolder(out),
        [],
    )
    corpora = {cell.corpus.digest: cell.corpus for cell in plan.cells.values()}
    with folder.claim():
        folder.save_manifest(plan.manifest)
        schedule = Schedule(plan, folder)
        while len(ran) != stop_after and (job := schedule.start_next()):
            if fails(job):
                schedule.fail(job, "Planted fault.")
                continue
            table = folder.loss_table(job.warm_up) if job.warm_up else None
            training = Training(corpora[job.corpus], job.conditions, job.method, job.seed, table)
            assert training.key == job.key
            folder.save_training(job.key, train(training))
            schedule.finish(job)
            ran.append(job)
    return ran


@cache
def isolation():
    """The prefix that gives a command loopback alone and ends all it starts, if there is one."""
    prefix = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
    prefix += ["--mount-proc", sys.executable, "-c", _LOOPBACK_UP]
    try:
        works = subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        works = False
    return prefix if works else []


def run(*command, timeout=600, **options):
    command = [*isolation(), *map(str, command)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def run_lnrc(*arguments, **options):
    return run(sys.executable, "-m", "lnrc", *arguments, **options)
