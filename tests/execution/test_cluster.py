import sys

import pytest
import torch

import lnrc
from tests.support import (
    ROOT,
    isolation,
    run,
    sample_rows,
    sweep_inline,
    tiny_spec,
    untimed,
    write_pairs,
    write_spec,
)

# A method of ELR's learner. On the worker that is to be killed, it holds a run in its third epoch.
STALL = """
    def begin_epoch(self, epoch):
        import os, pathlib, time

        if epoch == 2 and "STALLED" in os.environ:
            pathlib.Path(os.environ["STALLED"]).touch()
            time.sleep(600)
"""


@pytest.mark.ray
@pytest.mark.slow
@pytest.mark.skipif(not isolation(), reason="several nodes need a network namespace")
def test_a_cluster_with_no_shared_files_loses_a_worker_and_gives_the_same_results(tmp_path):
    driver = tmp_path / "driver"
    driver.mkdir()
    write_pairs(driver / "pairs.csv", sample_rows()[:600])
    (driver / "elr.py").write_text((ROOT / "examples/elr.py").read_text() + STALL)
    curriculum = {"name": "curriculum", "space": {"groups": [2, 3, 4]}}
    spec = write_spec(
        driver,
        datasets={"mine": {"train": "pairs.csv", "vector_size": 8}},
        methods=["standard", curriculum, {"name": "elr.py", "space": {}}],
        trials=3,
        epochs=4,
        resources={"checkpoint_seconds": 0},
    )
    done = run(sys.executable, ROOT / "tests/execution/three_nodes.py", tmp_path)
    log = (tmp_path / "sweep.log").read_text()
    assert done.returncode == 0, done.stderr + log
    assert "waiting for a worker with 1 CPU and 0 GPU (Ray has 0 CPU and 0 GPU)" in log
    assert "its worker was lost" in log
    on_gpu = (tmp_path / "gpu.log").read_text()
    assert "Error: Ray has a GPU that PyTorch cannot use" in on_gpu or torch.cuda.is_available()

    alone = sweep_inline(spec, tmp_path / "alone")
    assert untimed(driver / "out").equals(untimed(tmp_path / "alone"))
    assert lnrc.status(driver / "out").trainings == len(alone) == 5
    assert sum(path.stat().st_size > 0 for path in driver.glob("out/tensorboard/*/*.epochs")) == 5


def test_an_address_for_rays_client_is_refused(tmp_path):
    with pytest.raises(lnrc.InputError, match="ray job submit"):
        lnrc.sweep(tiny_spec(), out=tmp_path, address="ray://127.0.0.1:10001")
