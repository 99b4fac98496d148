"""Finding a pretrained model, by its name on the Hugging Face hub or in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lnrc.utils.digests import digest, digest_file
from lnrc.utils.errors import InputError


@contextmanager
def loading(source: str) -> Iterator[Any]:
    """Yield the transformers package, silenced, and turn its failures into `InputError`."""
    try:
        import transformers
    except ImportError:
        raise InputError(
            f"{source} needs the transformers extra. In a clone: pip install '.[transformers]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The pretrained model {source} cannot be loaded: {cause}") from None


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
