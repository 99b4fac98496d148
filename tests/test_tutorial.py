"""The tutorial's files and commands, as they are written there, on fewer pairs."""

import re
import shlex
import sys

import pytest

from tests.support import ROOT, run

PAGE = (ROOT / "docs/tutorial.md").read_text()
SIZES = "train_size=100", "dev_size=50", "test_size=50"
SMALLER = [*(f"datasets.Questions.{size}" for size in SIZES), "resources.executor=local"]


@pytest.mark.slow
def test_the_tutorial(call, tmp_path, capsys):
    method, notebook = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    (tmp_path / "smoothing.py").write_text(method)
    (tmp_path / "idea.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1])
    printed = []
    for program, *words in map(shlex.split, re.findall(r"(?m)^(?:lnrc|tensorboard) .*", PAGE)):
        if program == "tensorboard":
            listed = run(
                sys.executable, "-m", "tensorboard.main", *words, "--inspect", cwd=tmp_path
            )
            assert "needs_true_labels/flipped_accuracy" in listed.stdout
            continue
        code, out, err = call(*words, *SMALLER * (words[0] == "sweep"))
        assert code == 0, err
        printed.append(out)

    _, _, sweep, status, _, _ = printed
    assert re.search(r"Label smoothing +\d+\.\d\d ± \d", sweep)
    assert re.search(r"smoothing +done +\d +\d +\d+\.\d\d .*amount=0\.\d{1,4}\b", status)
    assert len(list(tmp_path.glob("runs/debug/logs/*.log"))) == 1
    assert "differs from Tq" in (tmp_path / "against-gce/report/table1.md").read_text()
    for name in ("last-epoch", "ranks", "cost"):
        rows = re.findall(
            r"(?m)^\| (\w+)", (tmp_path / f"against-gce/report/{name}.md").read_text()
        )
        assert rows == ["Method", "Tq", "Label"]
    assert (tmp_path / "runs/idea/report/fig1.pdf").exists()
    exec(notebook)
    assert capsys.readouterr().out.count("smoothing") == 2
