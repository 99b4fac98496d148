"""One sweep on real Ray processes, seen from several sides."""

import ipaddress
import os
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer

import lnrc
from tests.browser import tensorboard_of
from tests.support import isolation, run, sweep_inline, untimed, write_spec

pytestmark = [pytest.mark.ray, pytest.mark.slow]

# A program with a handler of SIGTERM of its own, which it tries whenever a trial starts.
PROGRAM = """
import signal, sys, lnrc
from lnrc.execution.ray_tune.pool import WorkerPool
post = WorkerPool._post
def watched(pool, lease, parcel):
    if parcel and parcel.margins:
        print("object", parcel.margins.hex())
        signal.raise_signal(signal.SIGTERM)
    post(pool, lease, parcel)
WorkerPool._post = watched
signal.signal(signal.SIGTERM, lambda *_: print("mine"))
status = lnrc.sweep(sys.argv[1], out=sys.argv[2])
signal.raise_signal(signal.SIGTERM)
sys.exit(not status.complete)
"""
CURRICULUM = {"name": "curriculum", "space": {"groups": [2, 3, 4]}}
CAN_TRACE = bool(isolation() and shutil.which("strace"))
needs_strace = pytest.mark.skipif(not CAN_TRACE, reason="needs strace and a network namespace")


def tracing(folder):
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    return ["strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", folder / "trace"] * CAN_TRACE


def addresses(folder):
    """The Internet addresses that a traced command tried to bind or to reach."""
    pattern = r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    found = re.findall(pattern, (folder / "trace").read_text())
    return {ipaddress.ip_address(address.removeprefix("::ffff:")) for address in found}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """One traced sweep, with a relative path, spaces in its folder and a deep TMPDIR."""
    folder = tmp_path_factory.mktemp("with spaces")
    (deep := folder / ("deep" * 30)).mkdir()
    env = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")} | {"TMPDIR": str(deep)}
    spec = write_spec(folder, methods=["standard", "self-paced", CURRICULUM], trials=3)
    command = *tracing(folder), sys.executable, "-c", PROGRAM, spec.name, "out"
    done = run(*command, cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return folder, done


@needs_strace
def test_a_sweep_uses_loopback_alone(swept):
    assert addresses(swept[0])
    assert [address for address in addresses(swept[0]) if not address.is_loopback] == []


@needs_strace
def test_the_trace_sees_a_socket_that_is_not_on_loopback(tmp_path):
    run(*tracing(tmp_path), sys.executable, "-c", "import socket; socket.socket().bind(('', 0))")
    assert ipaddress.ip_address("0.0.0.0") in addresses(tmp_path)


def test_a_programs_own_handler_of_sigterm_holds_during_ray_and_after_it(swept):
    assert swept[1].stdout.split().count("mine") == 3 + 1


def test_curriculum_trials_read_one_object_after_a_single_warm_up(swept):
    folder, done = swept
    objects = re.findall(r"object (\w+)", done.stdout)
    assert len(objects) == 3
    assert len(set(objects)) == 1
    logged = (folder / "out/trainings.log").read_text().split()
    assert len(logged) == len(set(logged))
    assert [*folder.glob("out/tensorboard/standard,0.2,t0,*")]
    assert not [*folder.glob("out/tensorboard/warm-up*")]


def test_ray_gives_the_results_of_the_local_executor(swept, tmp_path):
    folder, _ = swept
    assert (
        len(sweep_inline(folder / "spec.yaml", tmp_path)) == lnrc.status(folder / "out").trainings
    )
    assert untimed(tmp_path).equals(untimed(folder / "out"))


def test_standard_error_has_progress_and_a_line_a_trial_and_nothing_from_ray(swept):
    lines = swept[1].stderr.splitlines()
    trials = [
        line for line in lines if re.search(r": trial \d complete · estimated accuracy \d", line)
    ]
    assert len(trials) == 1 + 3 + 3
    assert all(re.match(r"\d+% · \d/3 cells", line) for line in lines if line not in trials), lines
    assert lines[0].endswith("waiting for Ray to start")
    assert lines[-1] == "100% · 3/3 cells"


@pytest.mark.pictures
def test_a_repeated_command_trains_nothing(swept, call):
    folder, _ = swept
    before = lnrc.status(folder / "out"), (folder / "out/report/index.html").read_bytes()
    code, _, err = call("sweep", folder / "spec.yaml", "--out", folder / "out")
    assert code == 0
    assert "Nothing to train" in err
    assert (lnrc.status(folder / "out"), (folder / "out/report/index.html").read_bytes()) == before


def test_tensorboard_has_named_runs(swept):
    runs = EventMultiplexer().AddRunsFromDirectory(str(swept[0] / "out"))
    runs.Reload()
    (name,) = (name for name in runs.Runs() if "groups=3" in name)
    assert name.startswith("tensorboard/curriculum,0.2,t0,s0,tiny,groups=3,")
    assert [e.tensor_proto.float_val[0] for e in runs.Tensors(name, "stage")] == [1, 1, 2, 2, 3, 3]


def test_a_browser_finds_the_runs_in_scalars_and_in_the_parallel_coordinates(swept, page):
    runs, trials = len([*swept[0].glob("out/tensorboard/*,*/")]), len(lnrc.trials(swept[0] / "out"))
    with tensorboard_of(swept[0] / "out") as address:
        page.goto(f"{address}#scalars")
        expect(page.locator("tf-runs-selector .item-label-container")).to_have_count(runs + 1)
        expect(page.get_by_text("curriculum,0.2,t0").first).to_be_visible()
        expect(page.locator("tf-scalar-card", has_text="dev/accuracy")).to_be_visible()

        page.goto(f"{address}#hparams")
        page.get_by_role("tab", name="Parallel coordinates view").click()
        plot = page.locator("tf-hparams-parallel-coords-plot")
        expect(plot.locator("g.foreground path:not(.invisible-path)")).to_have_count(trials)
        titles = plot.locator(".axis-title").all_text_contents()
        assert {"method", "noise", "groups", "trial/estimated_accuracy"} < set(titles)
        assert "learning_rate" not in titles
        assert "NaN" not in plot.locator("g.foreground").inner_html()

        drawn = plot.locator("g.foreground path:not(.invisible-path)")
        page.locator("tf-hparams-query-pane").get_by_role("checkbox", name="curriculum").click()
        expect(drawn).to_have_count(trials - 3)
        page.locator(".metric", has_text="trial/winner").get_by_label("Min").fill("1")
        expect(drawn).to_have_count(2)
