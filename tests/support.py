"""Small specs and files, and ways to run them with Ray and without."""

import csv
import io
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

import lnrc
from lnrc.config.dataset import ReadOptions
from lnrc.config.noise import Noise
from lnrc.config.spec import Spec
from lnrc.config.spec_file import load_spec
from lnrc.config.training import TrainConfig
from lnrc.corpus.corpus import Split
from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.local import run_locally
from lnrc.execution.worker import Inputs, train_job
from lnrc.loading.synthetic import synthetic_pairs
from lnrc.methods import METHODS, Standard
from lnrc.methods.learner import Setup
from lnrc.models.re2 import RE2
from lnrc.reading.pairs import read_pairs
from lnrc.search.events import Failed
from lnrc.search.plan import make_plan
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.training.engine import Engine
from lnrc.training.loop import Trainer
from lnrc.training.run import RunConfig
from lnrc.utils.digests import digest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
CPU = torch.device("cpu")
EAGER = Engine(CPU)
CONFIG = RunConfig(
    Standard(),
    RE2(hidden=8),
    TrainConfig(epochs=3, batch_size=40, learning_rate=0.01),
    Noise(rate=0.2),
)

WITH_NETWORK = [name for name, method in METHODS.items() if method.networks]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data is not in ../shared")

_LOOPBACK_UP = (
    "import fcntl, socket, struct, subprocess, sys;"
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x49));"
    "sys.exit(subprocess.call(sys.argv[1:]))"
)


LOCAL = {"executor": "local"}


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
    return read_pairs(folder / "pairs", ReadOptions.parse(options))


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
    """Build a BERT from a config, with the synthetic corpus's words as its pieces.

    With no `outputs` it has no classifier, and so is a sentence encoder.
    """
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
        num_labels=outputs or 2,
    )
    torch.manual_seed(seed)
    kind = transformers.BertForSequenceClassification if outputs else transformers.BertModel
    kind(config).save_pretrained(folder)
    return folder


def default_method(name, epochs=3, **params):
    kind = METHODS[name]
    told = {"rho": 0.2} if "rho" in kind.key_names() else {}
    return kind.parse(told | kind.defaults(epochs) | params)


def config_of(name="standard", values=None, **params):
    """The tiny configuration with a method's defaults, and `values` set as a search sets them."""
    return replace(CONFIG, method=default_method(name, **params)).with_values(values or {})


def setup_of(new_network, labels, epochs, log_odds=None):
    """A learner's setup for some labels, with no texts behind them."""
    corpus = SimpleNamespace(train=Split(np.zeros((len(labels), 2), int), np.asarray(labels)))
    return Setup(new_network, epochs, corpus, "cpu", log_odds, lambda name, value: None)


def train(run, engine=EAGER):
    trainer = Trainer(run, engine)
    list(trainer.epochs())
    return trainer.result()


def sweep_inline(spec, out, fails=lambda job: False, stop_after=None):
    """Run a sweep on the local executor, with no report. Returns the jobs that ran."""
    spec, folder, ran = spec if isinstance(spec, Spec) else load_spec(spec), SweepFolder(out), []

    class Watched(Dispatcher):
        def next_job(self):
            while len(ran) != stop_after and (job := super().next_job()):
                if not fails(job):
                    ran.append(job)
                    return job
                self.end(job, Failed("error", "Planted fault."))
            return None

    plan = make_plan(spec)
    with folder.claim():
        folder.save_manifest(plan.manifest)
        run_locally(Watched(Scheduler(plan.cells, folder), folder, []), spec.resources)
    return ran


def sweep_in_any_order(spec, out, workers, seed=0, stop_after=None):
    """Run a sweep as `workers` would, if its jobs ended at random. Returns the jobs that ran."""
    spec, folder, ran = load_spec(spec), SweepFolder(out), []
    plan, random, started = make_plan(spec), np.random.RandomState(seed), []
    folder.save_manifest(plan.manifest)
    dispatcher = Dispatcher(Scheduler(plan.cells, folder), folder, [])
    while len(ran) != stop_after and not dispatcher.scheduler.finished:
        started += islice(iter(dispatcher.next_job, None), workers - len(started))
        ran.append(job := started.pop(random.randint(len(started))))
        margins = folder.loss_table(job.warm_up) if job.warm_up else None
        inputs = Inputs(dispatcher.corpora[job.corpus], margins, folder.checkpoint(job.key))
        report = partial(dispatcher.report, job)
        dispatcher.end(job, train_job(job, inputs, CPU, spec.resources, report))
    return ran


def untimed(folder, read=lnrc.results):
    """A sweep's results, or its trials, without the timings, which no two runs share."""
    return read(folder).drop(columns="seconds")


def reported(folder, name="results"):
    """Rebuild a sweep's report, and read one of its CSV files without the timings."""
    lnrc.report(folder)
    return pd.read_csv(folder / f"{name}.csv").drop(columns="seconds", errors="ignore")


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


def rows_with_copies_and_a_long_text():
    """The pairs behind the stored folders of the second release. Never change them."""
    rows = [*sample_rows()[:160], *((b, a, y) for a, b, y in sample_rows()[:40])]
    return [*rows, *((f"{'very ' * 70}{a}", b, y) for a, b, y in sample_rows()[160:164])]


SECOND_RELEASE_SPEC = {
    "noise_rates": [0.2],
    "methods": ["standard", "guided"],
    "model": {"hidden": 2},
    "epochs": 2,
    "batch_size": 40,
    "space": {"learning_rate": [0.01, 0.03]},
    "trials": 2,
    "resources": LOCAL,
}


def phrase(name, words=10):
    """Return synthetic words that no other name has."""
    return " ".join(digest([name, n])[:6] for n in range(words))
