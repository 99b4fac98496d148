import gc
import logging
import os
import sys
from functools import cache

import pytest
import requests
import torch
from hypothesis import settings
from matplotlib.figure import Figure

from lnrc.cli.main import main
from lnrc.config.dataset import Dataset
from lnrc.execution import dry_run, timing
from lnrc.loading.datasets import load_corpora
from tests.browser import open_page
from tests.support import save_tiny_transformer

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)
SAVE_FIGURE = Figure.savefig
# No test holds a forecast to the clock, so its timings are brief, and a process is started once.
timing._SECONDS, dry_run.import_seconds = 0.01, cache(timing.import_seconds)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["LNRC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _no_real_download(monkeypatch):
    get = requests.get

    def on_loopback_only(url, **options):
        assert url.startswith("http://127.0.0.1:"), "a test must not reach the network"
        return get(url, **options)

    monkeypatch.setattr(requests, "get", on_loopback_only)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LNRC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def call(monkeypatch, capsys, tmp_path):
    """Run a command in this process. Gives its exit status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("lnrc")
    for setting in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, setting, getattr(log, setting))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["lnrc", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def page():
    with open_page() as opened:
        yield opened


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    return save_tiny_transformer(tmp_path_factory.mktemp("transformer"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_transformer(tmp_path_factory.mktemp("encoder"), outputs=0)


@pytest.fixture(scope="session")
def corpus(_private_cache):
    dataset = Dataset(source="synthetic", train_size=121, dev_size=60, test_size=60, vector_size=8)
    return load_corpora({"tiny": dataset})["tiny"][0]


def pytest_collection_modifyitems(items):
    """Start the files with slow tests first, so that both cores finish together."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    """Keep the garbage collector from walking through PyTorch's objects again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    # Rendering a report's pictures takes longer than a tiny sweep, so most tests get empty files.
    renders = item.get_closest_marker("pictures") or item.path.parent.name == "analysis"
    Figure.savefig = SAVE_FIGURE if renders else lambda *_, **__: None
