"""`lnrc.benchmark` and `lnrc.doctor`, which measure this machine."""

from pathlib import Path
from typing import Any

from lnrc.api.files import file_options
from lnrc.config.dataset import ReadOptions
from lnrc.profiling.benchmark import Benchmark, BenchOptions, run_benchmark
from lnrc.profiling.doctor import diagnose as doctor

__all__ = ["benchmark", "doctor"]


def benchmark(file: str | Path, **options: Any) -> Benchmark:
    """Time RE2's training step on the pairs of a file.

    `options` are `threads`, `steps`, `device`, `precision`, `engine`, and how to read the file.
    """
    own = {key: options.pop(key) for key in BenchOptions.key_names() if key in options}
    dataset = file_options(options, {*ReadOptions.key_names(), "language"})
    any_labels = dataset.model_copy(update={"trust_labels": True})
    return run_benchmark(Path(file).expanduser(), any_labels, BenchOptions.parse(own))
