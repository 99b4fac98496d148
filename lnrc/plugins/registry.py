"""From a name in a spec to a method or a model: built in, from a file or a module, or installed.

A plug-in's code is part of its runs' keys. One that is a single file travels to workers as
its source, inside each pickled instance, so they need not see the file.
"""

import copyreg
import importlib
import linecache
import os
import sys
from collections.abc import Container, Mapping
from functools import cache
from importlib.metadata import entry_points
from importlib.util import cache_from_source, decode_source, find_spec
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from lnrc.config.noise import Noise
from lnrc.config.settings import Component, Params
from lnrc.config.training import TrainConfig
from lnrc.corpus.flips import NoiseModel
from lnrc.methods import METHODS, Method
from lnrc.methods.standard import Standard
from lnrc.models import MODELS, Model
from lnrc.plugins.files import Opened, watching_files
from lnrc.plugins.imports import own_modules, python_files
from lnrc.utils.digests import digest, digest_file
from lnrc.utils.errors import PLUG_IN_FILES, InputError, explain, unknown

C = TypeVar("C", bound=Component)
_PRETRAINED = "hf:", "siamese:"


_IMPORTED: dict[Path, str] = {}
"""The digest that each of a user's modules and files had when a plug-in imported or read it."""


class _Origin(NamedTuple):
    """Where a plug-in comes from. One that is part of a package has no source of its own."""

    location: str
    source: str | None


def find_method(name: str) -> type[Method]:
    """Find a method's class."""
    return _find(name, Method, METHODS)  # type: ignore[type-abstract]


def source_files(name: str) -> dict[str, Path]:
    """List a plug-in's file and the user's modules that it imports, under their import paths."""
    location = name if name.endswith(".py") else name.rpartition(":")[0]
    if not location or name.startswith(_PRETRAINED):
        return {}
    top = location.partition(".")[0]
    own = [Path(location)] if location.endswith(".py") else python_files(top)
    files: dict[str, Path] = {}
    for paths in filter(None, [own, *own_modules([*map(Path.read_bytes, own)]).values()]):
        folder = Path(os.path.commonpath([path.parent for path in paths]))
        is_package = len(paths) > 1 or paths[0].name == "__init__.py"
        root = folder.parent if is_package else folder
        files |= {path.relative_to(root).as_posix(): path for path in paths}
    return files


def make_model(entry: Params) -> Model:
    """Make a model from its name and parameters, with its revision pinned."""
    params = dict(entry)
    name = str(params.pop("name", "re2"))
    if name.startswith(_PRETRAINED):
        name, params["source"] = name.split(":", 1)
    kind = _find(name, Model, MODELS)  # type: ignore[type-abstract]
    model = kind.parse(params, f"model {kind.name}")
    model.check_parameters()
    TrainConfig.parse(model.protocol, f"The protocol of {kind.name}")
    return model.pinned()


def load_noise(noise: Noise) -> Noise:
    """Load the plug-in of a kind of noise, if it is one, and name the noise as that does."""
    if noise.kind != "plug-in":
        return noise
    kind = _find(noise.name, NoiseModel, {})  # type: ignore[type-abstract]
    plug_in = kind.parse(dict(noise.params), f"noise {kind.name}")
    return noise.model_copy(update={"name": kind.name, "plug_in": plug_in})


def _find(name: str, base: type[C], built_in: Mapping[str, type[C]]) -> type[C]:
    word = base.__name__.lower()
    if name in built_in:
        return built_in[name]
    installed = {each.name: each.value for each in entry_points(group=f"lnrc.{word}s")}
    address = installed.get(name, name)
    location, _, member = (address, "", "") if address.endswith(".py") else address.rpartition(":")
    if not location:
        plug_in = "A plug-in is named as FILE.py or module:Class."
        raise InputError(f"{unknown(word, name, [*built_in, *installed])} {plug_in}")
    try:
        _forget_edited_modules()
        origin = _locate(location)
        module, opened = _load(origin)
    except (Exception, SystemExit) as error:
        raise InputError(f"The plug-in {name} cannot be imported: {explain(error)}") from None
    found = {
        key: each
        for key, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, base)
        if key == member or not (member or each.__module__ != module.__name__ or key[0] == "_")
    }
    if len(found) != 1:
        fix = f"Name one, as in {name}:{min(found)}." if found else "Define one."
        wanted = f" called {member}" if member else ""
        raise InputError(
            f"{location} has {len(found)} subclasses of {base.__name__}{wanted}. {fix}"
        )
    ((member, kind),) = found.items()
    if isabstract(kind):
        raise InputError(f"The plug-in {name} must define {', '.join(kind.__abstractmethods__)}.")
    # A plug-in may have the name of a built-in one that a later release has added.
    taken = (
        {*built_in} - {"siamese"} if base is Model or "name" not in vars(kind) else {Standard.name}
    )
    if not isinstance(getattr(kind, "name", None), str) or kind.name in taken:
        raise InputError(f'The plug-in {name} needs a name of its own, such as name = "mine".')
    note_opened(kind, opened)
    return _register(kind, origin, member)


def _locate(location: str) -> _Origin:
    if not location.endswith(".py"):
        spec = find_spec(location.partition(".")[0])
        if spec is None or spec.submodule_search_locations or not str(spec.origin).endswith(".py"):
            return _Origin(location, None)
        location = str(spec.origin)
    return _Origin(location, decode_source(Path(location).read_bytes()))


def _forget_edited_modules() -> None:
    """Make Python import plug-ins and their modules again, if one was edited in this process."""
    if all(path.is_file() and digest_file(path) == seen for path, seen in _IMPORTED.items()):
        return
    for name, module in list(sys.modules.items()):
        if name != "__main__" and Path(vars(module).get("__file__") or "") in _IMPORTED:
            del sys.modules[name]
            # Python would trust the compiled copy of a file that was edited within one second.
            Path(cache_from_source(str(module.__file__))).unlink(missing_ok=True)
    _IMPORTED.clear()
    _load.cache_clear()


@cache
def _load(origin: _Origin) -> tuple[ModuleType, Opened]:
    """Import a plug-in's module. Also returns the files that it opened meanwhile."""
    with watching_files() as opened:
        if origin.source is None:
            PLUG_IN_FILES.update(map(str, python_files(origin.location.partition(".")[0])))
            return importlib.import_module(origin.location), opened
        PLUG_IN_FILES.add(origin.location)
        linecache.checkcache(origin.location)
        module = ModuleType(f"lnrc_plugin_{digest(origin)}")
        module.__file__, sys.modules[module.__name__] = origin.location, module
        exec(compile(origin.source, origin.location, "exec"), vars(module))
        return module, opened


def note_opened(kind: type[Component], opened: Opened, named: Container[Path] = ()) -> None:
    """Put the files that a plug-in has opened in its keys, and load it again if one changes.

    Those that are `named` by a parameter are in the keys of only the runs that have that value.
    """
    unnamed = {path: is_read for path, is_read in opened.items() if not (is_read and path in named)}
    kind.opened_files = {**kind.opened_files, **unnamed}
    _IMPORTED.update(
        {p: digest_file(p) for p, is_read in opened.items() if is_read and p.is_file()}
    )


def _register(kind: type[C], origin: _Origin, member: str) -> type[C]:
    """Hash a plug-in's code, and make pickle send its source along with each instance.

    `code` covers its own source and every file of the packages or modules that it inherits from,
    and `imports` the user's other modules that those lead to.
    """
    names = {each.__module__.partition(".")[0] for each in kind.__mro__}
    names -= {"lnrc", "pydantic", *sys.stdlib_module_names}
    bases = sorted(name for name in names if not name.startswith("lnrc_plugin_"))
    files = [path for name in bases for path in python_files(name)]
    imported = own_modules([(origin.source or "").encode(), *map(Path.read_bytes, files)])
    others = [path for name, own in imported.items() if name not in bases for path in own]
    code = digest([origin.source, kind.__name__, *map(digest_file, files)])
    kind.code, kind.imports = code, digest([*map(digest_file, others)]) if others else None
    _IMPORTED.update({path: digest_file(path) for path in (*files, *others)})
    copyreg.pickle(
        kind, lambda each: (_unpickle, (origin, member, each.model_dump(), kind.opened_files))
    )
    return kind


def _unpickle(origin: _Origin, member: str, values: dict[str, Any], opened: Opened) -> Any:
    kind = getattr(_load(origin)[0], member)
    if "code" not in vars(kind):
        _register(kind, origin, member)
    kind.opened_files = opened
    return kind.model_validate(values)
