"""The local executor, as someone who debugs a plug-in meets it."""

import sys

import pytest

import lnrc
from tests.support import LOCAL, run, sample_rows, tiny_spec, write_pairs, write_spec

STOPS = """
from lnrc.plugin import Loss

class Stops(Loss):
    name = "stops"

    def losses(self, logits, labels):
        if len(labels) == 40:  # The contract's batches are smaller.
            breakpoint()
        return -logits.log_softmax(1).gather(1, labels[:, None])
"""


@pytest.mark.slow
def test_it_stops_at_a_breakpoint_and_neither_it_nor_train_imports_ray(tmp_path):
    (tmp_path / "stops.py").write_text(STOPS)
    spec = write_spec(tmp_path, methods=["standard", "stops.py"], resources=LOCAL)
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:300])
    code = (
        "import sys; sys.modules['ray'] = None; import lnrc; from lnrc.cli.main import main;"
        "lnrc.train('pairs.csv', out='model', epochs=1, model={'hidden': 4}); main()"
    )
    typed = "p tuple(logits.shape)\ncontinue\nquit\ny\n"
    done = run(sys.executable, "-c", code, "sweep", spec, input=typed, cwd=tmp_path)
    assert "(Pdb) (40, 2)" in done.stdout
    assert done.returncode == 130, done.stderr
    assert lnrc.status(tmp_path / "runs/spec").cells_done == 1
    assert (tmp_path / "model/model.json").exists()


def test_it_takes_no_address(tmp_path):
    with pytest.raises(lnrc.InputError, match="--address needs Ray"):
        lnrc.sweep(tiny_spec(resources=LOCAL), out=tmp_path, address="auto")
