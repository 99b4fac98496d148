"""What a researcher sees while a sweep runs: the live table, the status, the logs, TensorBoard."""

import re

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

import lnrc
from lnrc.loggers import progress, run_logs, watchdog
from lnrc.utils.formatting import format_value
from tests.support import LOCAL, tiny_spec, write_spec

CHATTY = """
import sys, time
import lnrc
from lnrc.plugin import Learner, Method

class Chatty(Method):
    name = "chatty"
    fault: str = ""

    def learner(self, setup):
        def begin_epoch(epoch):
            if setup.pairs == 80:  # The contract has fewer.
                print("running:", [cell.running for cell in lnrc.status("out").cells])
                setup.log("square", epoch**2)
                if epoch and self.fault == "exit":
                    sys.exit(3)
                if epoch and self.fault:
                    time.sleep(600 * (self.fault == "hang"))
                    raise KeyError(self.fault)

        learner = Learner(setup.new_network())
        learner.begin_epoch = begin_epoch
        return learner
"""


@pytest.fixture
def sweep_chatty(call, tmp_path, monkeypatch):
    monkeypatch.setattr(run_logs, "_NOTE_SECONDS", 0)

    def sweep(*overrides, **params):
        (tmp_path / "chatty.py").write_text(CHATTY)
        methods = [{"name": "chatty.py", "params": params}]
        spec = write_spec(
            tmp_path, methods=methods, resources=LOCAL, schedule="staircase", epochs=3
        )
        code, _, err = call("sweep", spec, *overrides, "--out", "out")
        (log,) = tmp_path.glob("out/logs/*.log")
        return code, err, log

    return sweep


def test_a_runs_log_has_its_prints_in_order_and_status_saw_it_running(sweep_chatty):
    lines = sweep_chatty()[2].read_text().splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["running:", "Epoch"] * 3 + ["Finished"]
    assert lines[1] == "running: [1]"
    assert lnrc.status("out").cells[0].running == 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("oops", "KeyError: 'oops' (chatty.py, line 19)"),
        ("exit", "sys.exit(3) (chatty.py, line 16)"),
    ],
)
def test_a_failure_has_one_attempt_and_names_its_line_and_its_log(sweep_chatty, fault, cause):
    code, err, log = sweep_chatty(fault=fault)
    assert code == 1
    assert f"{cause}. Its log is {log}" in err
    assert log.read_text().count("Traceback") == 1
    assert "Traceback" not in err
    assert str(log.parents[1]) not in (log.parents[1] / "report/index.html").read_text()


@pytest.mark.slow
def test_a_hang_gets_a_warning_that_names_the_run_and_a_limit_fails_it(sweep_chatty, monkeypatch):
    monkeypatch.setattr(watchdog, "SILENT_SECONDS", 0.5)
    code, err, log = sweep_chatty("resources.epoch_timeout=3", fault="hang")
    assert code == 1
    assert "Warning: tiny, 20% noise, chatty, seed 0 has taken no step" in err
    assert "An epoch took longer than resources.epoch_timeout (3 s)" in err
    assert "time.sleep" in log.read_text()


def test_tensorboard_has_the_learning_rate_own_scalars_and_diagnostics(sweep_chatty, tmp_path):
    sweep_chatty()
    (folder,) = tmp_path.glob("out/tensorboard/chatty,0.2,t0,s0,*")
    events = EventAccumulator(str(folder)).Reload()
    found = {tag: [e.value for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]}
    assert found["train/learning_rate"] == pytest.approx([0.01, 0.01, 0.009])
    assert found["method/square"] == [0, 1, 4]
    best = lnrc.results(tmp_path / "out").selection_score[0]
    assert found["estimated/best_accuracy"][-1] == pytest.approx(best)
    assert max(found["estimated/accuracy"]) == pytest.approx(best)
    assert found["dev/accuracy"] == pytest.approx(lnrc.history("out").dev_accuracy.tolist())
    assert "dev/best_accuracy" not in found
    assert {"dev/auc", "needs_true_labels/kept_precision"} < found.keys()
    assert not [tag for tag in found if "test" in tag]


@pytest.mark.parametrize(("rule", "kind"), [("posterior", "estimated"), ("labels", "dev")])
def test_a_score_is_called_an_estimate_wherever_it_is_one(call, tmp_path, rule, kind):
    spec = write_spec(tmp_path, search={"selection": rule}, resources=LOCAL)
    _, _, err = call("sweep", spec, "--out", "out")
    score = lnrc.results("out").selection_score[0]
    assert f"{kind} accuracy {100 * score:.2f}" in err
    assert f"{kind.capitalize()} accuracy" in " ".join(call("status", "out")[1].split())
    assert lnrc.status("out").cells[0].selection == rule
    (folder,) = tmp_path.glob("out/tensorboard/*,*/")
    events = EventAccumulator(str(folder)).Reload()
    for tag in (f"{kind}/best_accuracy", f"trial/{kind}_accuracy"):
        assert events.Scalars(tag)[-1].value == pytest.approx(score)


def hparams_in(folder):
    events = EventAccumulator(str(folder)).Reload()
    return HParamsPluginData.FromString(*events.PluginTagToContent("hparams").values())


SEARCHED = tiny_spec(
    methods=[{"name": "gce", "space": {"q": [0.7, 0.2]}}, "curriculum"],
    space={"learning_rate": {"low": 0.001, "high": 0.1}},
    search={"pruner": "halving"},
    resources=LOCAL,
    **{"trials": 4, "seeds": 2, "epochs": 4},
)


@pytest.mark.slow
def test_every_run_in_tensorboard_is_a_row_of_the_trials_or_a_warm_up(tmp_path):
    lnrc.sweep(tiny_spec(resources=LOCAL), out=tmp_path)
    lnrc.sweep(SEARCHED, out=tmp_path)
    trials, listed = lnrc.trials(tmp_path).set_index(["method", "trial"]), []
    assert len([*tmp_path.glob("tensorboard/warm-up,0.2,*")]) == 2
    for folder in tmp_path.glob("tensorboard/*,t[0-9],*"):
        method, number, seed = re.match(r"(\w+),0.2,t(\d),s(\d),tiny", folder.name).groups()
        row, events = trials.loc[method, int(number)], EventAccumulator(str(folder)).Reload()
        assert f"learning_rate={format_value(row.learning_rate)}" in folder.name
        has_won = row.value == trials.loc[method].query("state == 'complete'").value.max()
        if seed == "1":
            assert has_won or number == "0"
            assert "trial/estimated_accuracy" not in events.Tags()["scalars"]
            continue
        values = hparams_in(folder).session_start_info.hparams
        listed.append((method, int(number)))
        assert values["state"].string_value == row.state
        assert values["learning_rate"].number_value == row.learning_rate
        assert values["q"].string_value == ("n/a" if method == "curriculum" else str(row.q))
        assert len(events.Scalars("dev/accuracy")) == row.epochs
        assert events.Scalars("trial/estimated_accuracy")[0].value == pytest.approx(row.value)
        assert events.Scalars("trial/winner")[-1].value == has_won
    winners = trials.query("state == 'complete'").groupby("method").value.idxmax()
    on_seed_1 = sum(len({0, number}) for _, number in winners)  # The default, and the winner.
    assert sorted(listed) == sorted(trials.index)
    assert len([*tmp_path.glob("tensorboard/*,*/")]) == len(trials) + 2 + on_seed_1
    columns = hparams_in(*tmp_path.glob("tensorboard/columns-*")).experiment.hparam_infos
    assert {c.name for c in columns if c.differs} == {
        "method",
        "noise",
        "learning_rate",
        "groups",
        "lambda",
    }


@pytest.mark.slow
def test_mlflow_gets_each_run_once_and_a_tracker_that_fails_costs_nothing(tmp_path, caplog):
    for _ in range(2):
        spec = SEARCHED | {"loggers": ["mlflow", "fractions:Fraction"], "methods": ["gce"]}
        assert lnrc.sweep(spec, out=tmp_path).complete
    assert "The logger fractions:Fraction has stopped" in caplog.text
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("Sweep").experiment_id])
    names = sorted(folder.name for folder in tmp_path.glob("tensorboard/*,*/"))
    assert sorted(run.info.run_name for run in runs) == names
    for run in (run for run in runs if run.data.params["seed"] == "0"):
        row = lnrc.trials(tmp_path).iloc[int(run.data.params["trial"])]
        assert run.data.tags["state"] == row.state
        assert run.data.metrics["estimated/best_accuracy"] == pytest.approx(row.value)
    with pytest.raises(lnrc.InputError, match="neither mlflow nor"):
        lnrc.sweep(spec | {"loggers": "mlfow"}, out=tmp_path)


def test_a_terminal_gets_a_live_table_and_optuna_the_pruned_trials(call, tmp_path, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "160"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0)
    methods = [{"name": "gce", "label": "[bold]:smile:", "space": {"q": [0.7, 0.1, 0.2, 0.3]}}]
    search = {"pruner": "halving"}
    spec = write_spec(tmp_path, methods=methods, trials=4, epochs=4, search=search, resources=LOCAL)
    _, out, err = (re.sub(r"\x1b\[[\d;?]*\w", "", str(each)) for each in call("sweep", spec))
    assert re.search(r"\[bold\]:smile: +running +(\d +)?1 +\d +\d+\.\d\d +q=0\.\d", err)
    assert re.search(r"\[bold\]:smile: +\d+\.\d\d", out)

    storage = JournalStorage(JournalFileBackend("runs/spec/studies.log"))
    trials = optuna.load_study(study_name=None, storage=storage).trials
    listed = lnrc.trials("runs/spec")
    assert [trial.state.name.lower() for trial in trials] == listed.state.tolist()
    assert [len(trial.intermediate_values) for trial in trials] == listed.epochs.tolist()
    seconds = [trial.duration.total_seconds() for trial in trials]
    assert seconds == pytest.approx(listed.seconds.tolist(), abs=1e-3)
