import json

import pytest

from lnrc.cli.commands import app
from tests.support import sample_rows, sweep_inline, write_pairs, write_spec


@pytest.mark.parametrize(
    "override",
    [
        "epoch=3",
        "methods=[magic]",
        "noise_rates=[0.5]",
        "datasets.Questions.train=absent.csv",
        "methods=[{name: curriculum, params: {k: 7}}]",
    ],
)
def test_a_wrong_spec_exits_with_2_and_one_message_before_anything_starts(call, tmp_path, override):
    code, out, err = call("sweep", "quickstart", override)
    (message,) = err.removeprefix("Loading the data.\n").splitlines()
    assert (code, out) == (2, "")
    assert message.startswith("Error: ")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command", ["status", "report", "sweep", "bench", "check", "audit", "train"]
)
def test_a_path_that_does_not_exist_is_bad_input(call, command):
    code, _, err = call(command, "nowhere")
    assert code == 2
    assert "nowhere" in err


def test_status_as_json(call, tmp_path):
    sweep_inline(write_spec(tmp_path, methods=["standard", "gce"]), tmp_path / "out", stop_after=1)
    code, out, _ = call("status", "out", "--json")
    expected = {"cells_done": 1, "cells_failed": 0, "cells_total": 2, "trainings": 1}
    assert code == 0
    assert json.loads(out).items() >= expected.items()


def test_check_shows_the_rejected_lines_and_then_exits_with_2(call, tmp_path):
    (tmp_path / "a.csv").write_text("q1,q2,label\nwhy not,why,1\nonly one,0\nhow so,who,0\n")
    code, out, err = call("check", "a.csv", "--json")
    rejected = [{"line": 3, "reason": "2 fields where 3 are expected"}]
    assert json.loads(out).items() >= {"pairs": 2, "positives": 1, "rejected": rejected}.items()
    assert code == 2
    assert "--max-rejected" in err
    code, out, _ = call("check", "a.csv", "--max-rejected", "0.5", "--positive-label", "0")
    assert code == 0
    assert "3 read, 2 kept, 1 rejected" in out
    assert "a match: '0'; no match: '1'" in out


def test_a_failed_cell_makes_the_exit_1(call, tmp_path):
    spec = write_spec(tmp_path, learning_rate=1e30)
    sweep_inline(spec, tmp_path / "out")
    code, out, _ = call("sweep", spec, "--out", "out")
    assert code == 1
    assert "Every trial diverged" in out


def test_audit_and_train_print_json(call, tmp_path):
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:120])
    assert json.loads(call("audit", "pairs.csv", "--quick", "--json")[1])["pairs"] == 120
    trained = json.loads(call("train", "pairs.csv", "--method", "lexical", "--json")[1])
    assert (trained["train_pairs"], trained["dev"]["pairs"]) == (108, 12)


@pytest.mark.parametrize("command", app.commands)
def test_each_help_has_an_example(call, command):
    assert f"Example: lnrc {command} " in call(command, "--help")[1]
