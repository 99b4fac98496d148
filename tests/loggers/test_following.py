"""A sweep that is watched, interrupted and resumed, as TensorBoard's reader and MLflow show it."""

import pytest
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

import lnrc
from lnrc.loggers.trackers import MLflowTracker, TrackedRun
from lnrc.methods.learner import Learner
from lnrc.utils.errors import LnrcError
from tests.support import LOCAL, tiny_spec

pytestmark = pytest.mark.slow

SPEC = tiny_spec(
    space={"learning_rate": {"low": 0.001, "high": 0.1, "log": True}},
    search={"pruner": "halving", "metric": "log_loss"},
    resources=LOCAL,
    loggers=["mlflow"],
    **{"trials": 4, "epochs": 4},
)
CURVE = "estimated/log_loss"


@pytest.fixture(autouse=True)
def _own_store(monkeypatch):
    for name in ("TRACKING_URI", "EXPERIMENT_NAME", "EXPERIMENT_ID"):
        monkeypatch.delenv(f"MLFLOW_{name}", raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


def store_of(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder}/mlflow.db")


def runs_in(store, experiment="Sweep"):
    return store.search_runs([store.get_experiment_by_name(experiment).experiment_id])


def plotted(reader, folder, tag):
    """Reload as an open TensorBoard does. Gives each trial's steps and values, by its number."""
    reader.AddRunsFromDirectory(str(folder / "tensorboard")).Reload()
    return {
        int(name.split(",")[2][1:]): [
            (event.step, event.tensor_proto.float_val[0]) for event in reader.Tensors(name, tag)
        ]
        for name, tags in reader.Runs().items()
        if tag in tags["tensors"]
    }


def recorded(folder):
    return {
        number: [(row.epoch, pytest.approx(row.selection_score)) for row in rows.itertuples()]
        for number, rows in lnrc.history(folder).groupby("trial")
    }


def test_one_open_reader_and_mlflow_follow_a_sweep_that_is_stopped_and_resumed(
    tmp_path, monkeypatch
):
    reader, shown, stopped = EventMultiplexer(), [], []

    def look(_, epoch):
        shown.append(plotted(reader, tmp_path, CURVE))
        if epoch == 3 and not stopped:
            stopped.append(len(shown))
            raise KeyboardInterrupt

    monkeypatch.setattr(Learner, "begin_epoch", look)
    with pytest.raises(KeyboardInterrupt):
        lnrc.sweep(SPEC, out=tmp_path)
    # Each epoch is on the screen before the next begins, and is there once.
    assert [sum(map(len, curves.values())) for curves in shown] == [*range(len(shown))]
    pruned = lnrc.trials(tmp_path).query("state == 'pruned'").trial.tolist()
    sent = {run.info.run_id: int(run.data.params["trial"]) for run in runs_in(store_of(tmp_path))}
    assert sorted(sent.values()) == pruned != []

    # The third epoch was not saved, so it is trained again. More trials may find another winner.
    for budget in (4, 6):
        assert lnrc.sweep(SPEC | {"trials": budget}, out=tmp_path).complete
        curves, trials = recorded(tmp_path), lnrc.trials(tmp_path)
        winner = trials.query("state == 'complete'").value.idxmin()
        for each in (reader, fresh := EventMultiplexer()):
            assert plotted(each, tmp_path, CURVE) == curves
            marks = plotted(each, tmp_path, "trial/winner")
            assert {n: mark[-1][1] for n, mark in marks.items()} == {n: n == winner for n in curves}

        store = store_of(tmp_path)
        runs = {int(run.data.params["trial"]): run for run in runs_in(store)}
        assert len(runs_in(store)) == len(runs) == budget
        assert budget == 6 or all(runs[number].info.run_id == own for own, number in sent.items())
        for number, run in runs.items():
            history = store.get_metric_history(run.info.run_id, CURVE)
            assert sorted((each.step, each.value) for each in history) == curves[number]
            (row,) = fresh.PluginRunToTagToContent("hparams")[run.info.run_name].values()
            state = HParamsPluginData.FromString(row).session_start_info.hparams["state"]
            assert run.data.tags["state"] == state.string_value == trials.state[number]

    # The HParams tab hides the rows of a method that its columns do not list.
    lnrc.sweep(SPEC | {"methods": ["gce"], "trials": 1, "loggers": []}, out=tmp_path)
    plotted(reader, tmp_path, CURVE)
    found = reader.PluginRunToTagToContent("hparams").values()
    (content,) = (tags["_hparams_/experiment"] for tags in found if "_hparams_/experiment" in tags)
    columns = HParamsPluginData.FromString(content).experiment.hparam_infos
    assert [[*each.domain_discrete] for each in columns if each.name == "method"] == [["gce"]]


RUN = TrackedRun("gce,0.2,t0,s0,tiny,abc123", {"trial": 0}, "complete", [{"train/loss": 0.5}])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mlflow")


def test_mlflows_own_variables_name_the_experiment(folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "Mine")
    MLflowTracker(folder, "Title").log_run(RUN)
    (run,) = runs_in(store := store_of(folder), "Mine")
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", run.info.experiment_id)
    MLflowTracker(folder, "Title").log_run(TrackedRun("gce,t1,abc123", {"trial": 1}, "pruned", []))
    assert len(runs_in(store, "Mine")) == 2
    assert store.get_experiment_by_name("Title") is None


def test_a_run_that_the_store_has_under_another_name_is_not_sent_again(folder):
    tracker = MLflowTracker(folder, "Renamed")
    tracker.log_run(TrackedRun("trial=0,gce,seed=0,abc123", RUN.params, RUN.state, RUN.epochs))
    tracker.log_run(RUN)
    assert len(runs_in(store_of(folder), "Renamed")) == 1


def test_the_remedy_for_a_deleted_experiment_works(folder, monkeypatch):
    from click.testing import CliRunner
    from mlflow.experiments import commands

    store = store_of(folder)
    store.delete_experiment(store.create_experiment("Gone"))
    with pytest.raises(LnrcError, match="'Gone' was deleted") as refused:
        MLflowTracker(folder, "Gone")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.tracking_uri)
    assert CliRunner().invoke(commands, str(refused.value).split("`")[1].split()[2:]).exit_code == 0
    MLflowTracker(folder, "Gone").log_run(RUN)
    assert len(runs_in(store, "Gone")) == 1


def test_mlflow_prints_no_links_for_a_servers_runs(folder, monkeypatch, capsys):
    from mlflow.tracking._tracking_service import client

    # MLflow prints them for any store that it takes for a server's.
    monkeypatch.setattr(client, "RestStore", object)
    monkeypatch.setattr(client, "get_workspace_url", lambda: "http://127.0.0.1")
    monkeypatch.delenv("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", raising=False)
    MLflowTracker(folder, "Quiet").log_run(RUN)
    assert capsys.readouterr().out == ""
