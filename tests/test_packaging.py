import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.support import ROOT, run

pytestmark = pytest.mark.slow

SOURCES = {"lnrc": "lnrc", "analysis": "lnrc/analysis", "sweeps": "lnrc/sweeps"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", folder]
    subprocess.run(command, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file(wheel):
    expected = {
        f"{package}/{path.relative_to(ROOT / name).as_posix()}"
        for name, package in SOURCES.items()
        for path in (ROOT / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("lnrc/")} == expected


def test_the_quickstart_runs_from_the_wheel(wheel, tmp_path):
    # The new environment borrows the dependencies, but not the .pth file of the editable install.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel]
    subprocess.run(install, check=True, capture_output=True)
    packages = next((tmp_path / "env/lib").glob("python*/site-packages"))
    (packages / "borrowed.pth").write_text(str(Path(yaml.__file__).parents[1]))
    options = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    where = run(python, "-c", "import lnrc.analysis as a; print(a.__file__)", **options)
    assert where.stdout.startswith(str(packages))

    command = tmp_path / "env/bin/lnrc"
    smaller = ["trials=1", "seeds=1", "noise_rates=[0.3]", "datasets.Questions.train_size=200"]
    done = run(command, "sweep", "quickstart", *smaller, "resources.executor=local", **options)
    assert done.returncode == 0, done.stderr
    status = json.loads(run(command, "status", "runs/quickstart", "--json", **options).stdout)
    assert status["cells_done"] == status["cells_total"] == 14
    assert {path.name for path in (tmp_path / "runs/quickstart/report").iterdir()} == {
        "index.html",
        *(
            f"{stem}.{kind}"
            for stem in ("table1", "table2", "last-epoch", "ranks", "cost", "flips")
            for kind in ("md", "tex", "csv")
        ),
        *(
            f"{stem}.{kind}"
            for stem in ("fig1", "fig2", "fig3", "stages", "scores")
            for kind in ("png", "pdf")
        ),
    }


def test_the_cluster_file_passes_rays_validation_and_inherits_no_unsafe_default(monkeypatch):
    monkeypatch.chdir(ROOT)
    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())
    assert "0.0.0.0" not in json.dumps(config)
    assert "ray-wheels/latest" not in json.dumps(config)
    assert config["provider"]["cache_stopped_nodes"] is False


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("lnrc.training.loop", "ray optuna nltk jieba"),
        ("lnrc.cli.main", "ray torch pandas numpy"),
    ],
)
def test_a_module_does_not_load_what_it_does_not_need(module, absent):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(absent.split()) & set(loaded)
