"""Finding a pretrained model, by its name on the Hugging Face hub or in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from lnrc.utils.digests import digest, digest_file
from lnrc.utils.errors import InputError

_PACKAGES = {"transformers": "transformers", "encoders": "sentence_transformers"}


@contextmanager
def loading(source: str, extra: str = "transformers") -> Iterator[Any]:
    """Yield the package of an extra, silenced, and turn its failures into `InputError`."""
    try:
        import transformers

        package = import_module(_PACKAGES[extra])
    except ImportError:
        raise InputError(
            f"{source} needs the {extra} extra. In a clone: pip install '.[{extra}]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield package
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The pretrained model {source} cannot be loaded: {cause} Check its name and your "
            "connection, or give the path of a folder that holds it."
        ) from None


def find_revision(source: str, wanted: str = "") -> str:
    """Return a model's exact version: its commit on the hub, or a hash of its folder's files."""
    if Path(source).is_dir():
        files = sorted(path for path in Path(source).iterdir() if path.is_file())
        return digest({path.name: digest_file(path) for path in files if path.name[0] != "."})
    if Path(source).is_absolute():
        raise InputError(f"There is no folder {source}.")
    with loading(source) as transformers:
        config = transformers.utils.cached_file(source, "config.json", revision=wanted or None)
    return Path(config).parent.name
