"""A plug-in that reads a file is trained again when the file changes, however it finds the file."""

import pickle

import pandas as pd
import pytest
from safetensors.numpy import save_file

from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from lnrc.store.folder import SweepFolder
from tests.support import sweep_inline, tiny_spec

PLUG_IN = """
import functools, pathlib
import numpy as np, torch
from lnrc.plugin import Loss
{top}

class Weighted(Loss):
    name = "weighted"
    file: str = "none"

    def losses(self, logits, labels):
        return torch.nn.functional.cross_entropy(logits, labels, reduction="none") ** {power}
"""
WAYS = {
    "parameter": ("", "float(np.loadtxt(self.file))", {"file": "power.txt"}),
    "constant": ("", "float(open('power.txt').read())", {}),
    "import": (
        "POWER = float(pathlib.Path(__file__).with_name('power.txt').read_text())",
        "POWER",
        {},
    ),
    "cached": (
        "read = functools.cache(np.loadtxt)",
        "float(read(self.file + '.txt'))",
        {"file": "power"},
    ),
}


def save_table(frame, path):
    save_file({name: column.to_numpy(copy=True) for name, column in frame.items()}, path)


@pytest.fixture
def spec_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "power.txt").write_text("1")

    def spec_of(top, power, **entry):
        (tmp_path / "mine.py").write_text(PLUG_IN.format(top=top, power=power))
        row = {"name": "mine.py"} | entry
        return tiny_spec(methods=[row], epochs=1, trials=2, search={"selection": "labels"})

    return spec_of


@pytest.mark.parametrize("way", WAYS)
def test_a_rewritten_file_gives_the_result_of_a_fresh_folder(spec_of, tmp_path, way):
    top, power, params = WAYS[way]
    spec = spec_of(top, power, params=params)
    (before,) = sweep_inline(spec, tmp_path / "out")
    assert sweep_inline(spec, tmp_path / "out") == []
    (tmp_path / "power.txt").write_text("2")
    (after,) = sweep_inline(spec, tmp_path / "out")
    losses = [SweepFolder(tmp_path / "out").run(job.key).epochs[0].loss for job in (before, after)]
    assert losses[0] != losses[1]
    method = after.config.method
    assert pickle.loads(pickle.dumps(method)).recipe() == method.recipe()


def test_only_the_trial_whose_file_has_changed_is_trained_again(spec_of, tmp_path):
    (tmp_path / "other.txt").write_text("1.5")
    spec = spec_of(*WAYS["parameter"][:2], space={"file": ["power.txt", "other.txt"]})
    assert len(sweep_inline(spec, tmp_path / "out")) == 2
    (tmp_path / "other.txt").write_text("2")
    jobs = [job for job in sweep_inline(spec, tmp_path / "out") if not job.for_weights]
    assert [job.config.method.file for job in jobs] == ["other.txt"]


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (pd.DataFrame.to_parquet, "pandas.read_parquet(f'{self.name}.data').power[0]"),
        (save_table, "float(safetensors.numpy.load_file(HERE / 'weighted.data')['power'][0])"),
    ],
)
def test_a_file_that_native_code_reads_is_in_the_key(spec_of, tmp_path, write, read):
    spec = spec_of("import pandas, safetensors.numpy; HERE = pathlib.Path(__file__).parent", read)
    keys = []
    for power in (1.0, 2.0, 2.0):
        write(pd.DataFrame({"power": [power]}), tmp_path / "weighted.data")
        keys += make_plan(load_spec(spec)).cells
    assert keys[0] != keys[1] == keys[2]


def test_two_files_that_swap_their_contents_change_the_key(spec_of, tmp_path):
    spec = spec_of("", "float(open('power.txt').read()) / float(open('root.txt').read())")
    keys = []
    for power, root in ("12", "21"):
        (tmp_path / "power.txt").write_text(power), (tmp_path / "root.txt").write_text(root)
        keys += make_plan(load_spec(spec)).cells
    assert len(set(keys)) == 2


@pytest.mark.parametrize(
    "writing", ["open(self.file, 'a').write('x')", "(torch.save(logits, self.file) or 1)"]
)
def test_a_file_that_it_writes_is_in_no_key(spec_of, tmp_path, writing):
    spec = spec_of("", writing, params={"file": "log.txt"})
    keys = [[*make_plan(load_spec(spec)).cells] for _ in range(2)]
    assert keys[0] == keys[1]
    assert "files" not in make_plan(load_spec(spec)).cells[keys[0][0]].recipe()
