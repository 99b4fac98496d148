"""Sweeps on real Ray processes."""

import re
import sys

import pandas as pd
import pytest
from tensorboard import context
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.plugins import base_plugin
from tensorboard.plugins.hparams import api_pb2, backend_context, list_session_groups

import lnrc
from lnrc.methods import METHODS
from tests.support import run, run_lnrc, sweep_inline, write_spec

VERBOSE_SWEEP = """
import logging, sys, lnrc
logging.getLogger("lnrc").setLevel(logging.DEBUG)
logging.getLogger("lnrc").addHandler(logging.StreamHandler(sys.stdout))
sys.exit(not lnrc.sweep(sys.argv[1], out=sys.argv[2]).complete)
"""
CURRICULUM = {"name": "curriculum", "space": {"groups": [2, 3, 4]}}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with spaces")
    spec = write_spec(folder, methods=["standard", "self-paced", CURRICULUM], trials=3)
    done = run(sys.executable, "-c", VERBOSE_SWEEP, spec.name, "out", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.mark.ray
def test_curriculum_trials_read_one_object_after_a_single_warm_up(swept):
    folder, done = swept
    objects = re.findall(r"curriculum, seed 0 reads the loss table in object (\w+)", done.stdout)
    assert len(objects) == 3
    assert len(set(objects)) == 1
    logged = (folder / "out/trainings.log").read_text().split()
    assert len(logged) == len(set(logged))
    assert len(list(folder.glob("out/tensorboard/tiny/*/standard/*"))) == 1


@pytest.mark.ray
def test_ray_gives_the_results_of_one_process(swept, tmp_path):
    folder, _ = swept
    assert (
        len(sweep_inline(folder / "spec.yaml", tmp_path)) == lnrc.status(folder / "out").trainings
    )
    lnrc.report(tmp_path)
    assert pd.read_csv(tmp_path / "results.csv").equals(pd.read_csv(folder / "out/results.csv"))


@pytest.mark.ray
def test_standard_error_has_progress_and_nothing_from_ray(swept):
    lines = swept[1].stderr.splitlines()
    assert all(re.match(r"\d+% · \d/3 cells", line) for line in lines), lines
    assert lines[-1] == "100% · 3/3 cells"


@pytest.mark.ray
def test_a_repeated_command_trains_nothing(swept):
    folder, _ = swept
    before = lnrc.status(folder / "out"), (folder / "out/report/index.html").read_bytes()
    done = run_lnrc("sweep", "spec.yaml", "--out", "out", cwd=folder)
    assert done.returncode == 0
    assert "Nothing to train" in done.stderr
    assert (lnrc.status(folder / "out"), (folder / "out/report/index.html").read_bytes()) == before


@pytest.mark.ray
def test_tensorboard_has_named_runs_and_every_methods_columns(swept):
    logdir = str(swept[0] / "out")
    runs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(logdir)
    runs.Reload()
    (name,) = (name for name in runs.Runs() if "groups=3" in name)
    assert name.startswith("tensorboard/tiny/noise=0.2/curriculum/lambda=0.8,groups=3,k=2,seed=0")
    assert [e.tensor_proto.float_val[0] for e in runs.Tensors(name, "stage")] == [1, 1, 2, 2, 3, 3]

    provider = data_provider.MultiplexerDataProvider(runs, logdir)
    backend = backend_context.Context(base_plugin.TBContext(data_provider=provider))
    request = context.RequestContext()
    metadata = backend.hparams_metadata(request, "")
    listed = backend.hparams_from_data_provider(request, "", None)
    experiment = backend.experiment_from_metadata(request, "", True, metadata, listed)
    columns = {column.name for column in experiment.hparam_infos}
    assert columns > {name for method in METHODS.values() for name in method.key_names()}
    query = api_pb2.ListSessionGroupsRequest(
        slice_size=99, allowed_statuses=api_pb2.Status.values()
    )
    groups = list_session_groups.Handler(request, backend, "", query).run().session_groups
    assert len(groups) == lnrc.status(logdir).trainings
    assert all(len(group.metric_values) == 5 for group in groups)
