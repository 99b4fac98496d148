"""A built-in method is one new file, and one line in the list."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import LOCAL, ROOT, write_spec

NEW_METHOD = """
from typing import ClassVar

import numpy as np

from lnrc.config.space import Range
from lnrc.methods.base import Stage
from lnrc.methods.standard import Standard


class Easiest(Standard):
    name: ClassVar[str] = "easiest"
    title: ClassVar[str] = "Easiest pairs"

    share: float = 0.5

    @classmethod
    def space(cls, epochs):
        return {"share": Range(low=0.5, high=0.75, step=0.25)}

    @property
    def needs_warm_up(self):
        return True

    def stages(self, task):
        order = np.argsort(-task.loss_table.mean(axis=0))
        return [Stage(order[: int(self.share * len(order))], task.epochs)]
"""


@pytest.mark.slow
def test_a_method_with_a_warm_up_and_parameters_is_searched_and_reported(tmp_path):
    package = shutil.copytree(ROOT / "lnrc", tmp_path / "lnrc")
    for name in ("analysis", "sweeps"):
        shutil.copytree(ROOT / name, package / name)
    (package / "methods/easiest.py").write_text(NEW_METHOD)
    listing = package / "methods/__init__.py"
    listed = listing.read_text().replace('    "standard",\n', '    "standard",\n    "easiest",\n')
    listing.write_text(listed)

    spec = write_spec(tmp_path, methods=["easiest"], trials=2, resources=LOCAL)
    subprocess.run([sys.executable, "-m", "lnrc", "sweep", spec], cwd=tmp_path, check=True)
    trials = pd.read_csv(tmp_path / "runs/spec/trials.csv")
    assert trials.params.tolist() == ['{"share": 0.5}', '{"share": 0.75}']
    assert trials.examples_seen.tolist() == [2 * 40, 2 * 60]
    assert "| Easiest pairs |" in (tmp_path / "runs/spec/report/table1.md").read_text()
