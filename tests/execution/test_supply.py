"""What a sweep learns of a cluster, with Ray's answers given by the test."""

import json
import time

import pytest
import ray

from lnrc.execution.ray_tune import private, supply

DEMAND = {"CPU": 1, "GPU": 0.25}


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))

    def with_nodes(*sizes):
        total = {key: sum(size.get(key, 0) for size in sizes) for key in DEMAND}
        monkeypatch.setattr(ray, "nodes", lambda: [{"Resources": s, "Alive": True} for s in sizes])
        monkeypatch.setattr(ray, "cluster_resources", lambda: total)
        monkeypatch.setattr(ray, "available_resources", lambda: total)

    return with_nodes


def test_the_gpus_that_the_autoscaler_can_supply_are_counted(cluster, tmp_path):
    cluster({"CPU": 2})
    assert supply.hardware_at_most() == {"CPU": 2, "GPU": 0}
    kinds = {
        "head": {"resources": {"CPU": 2}, "max_workers": 0},
        "plain": {"resources": {"CPU": 16}, "max_workers": 5},
        "gpu": {"resources": {"CPU": 4, "GPU": 1}, "max_workers": 3},
    }
    config = {"available_node_types": kinds, "head_node_type": "head", "max_workers": 4}
    (tmp_path / "ray_bootstrap_config.yaml").write_text(json.dumps(config))
    assert supply.hardware_at_most() == {"CPU": 2 + 3 * 4 + 16, "GPU": 3}


def test_where_a_node_fits_the_sweep_says_that_a_worker_is_starting(cluster):
    cluster({"CPU": 4, "GPU": 1})
    assert supply.Wait(DEMAND).describe() == "a worker to start"


def test_where_none_fits_the_autoscalers_reason_is_passed_on_once(cluster, monkeypatch, caplog):
    cluster({"CPU": 4}, {"GPU": 1})
    monkeypatch.setattr(supply, "_ASK_SECONDS", 0)
    wait = supply.Wait(DEMAND)
    line = "{},908\tINFO node_provider.py:478 -- Failed to launch 2 nodes of type gpu: {}\n"
    log = [line.format("2020-01-01 00:00:00", "of an earlier sweep")]
    monkeypatch.setattr(private, "autoscaler_log", lambda: "".join(log))
    wait.describe()
    log.append(line.format(time.strftime("%F %T"), "VcpuLimitExceeded"))
    assert wait.describe() == wait.describe()
    assert wait.describe().startswith("a worker with 1 CPU and 0.25 GPU (Ray has 4 CPU")
    assert caplog.messages == ["No worker has come. The autoscaler says: VcpuLimitExceeded"]
