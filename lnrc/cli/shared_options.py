"""Arguments and options that several commands have."""

from typing import Annotated

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
SpecName = Annotated[
    str, Argument(metavar="SPEC", help="A YAML file, or a preset such as quickstart or paper.")
]
Overrides = Annotated[
    list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Changes, such as batch_size=50.")
]
Vectors = Annotated[
    str | None, Option(metavar="FILE", help="Word vectors, or glove-840b or sogou.")
]
PartialVectors = Annotated[
    bool, Option("--partial-vectors", help="Accept fewer vectors than the header says.")
]
