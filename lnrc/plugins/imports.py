"""Finding the user's own modules that a plug-in imports, directly or through one another.

The standard library, lnrc and libraries from a package index do not count. A package that was
installed from a folder or a repository does.
"""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path


def own_modules(sources: list[bytes]) -> dict[str, list[Path]]:
    """Return the Python files of each top-level module or package that some source leads to."""
    found: dict[str, list[Path]] = {}
    left = [*sources]
    while left:
        for name in {*_imported_names(left.pop())} - found.keys():
            found[name] = _own_files(name)
            left += [path.read_bytes() for path in found[name]]
    return {name: files for name, files in sorted(found.items()) if files}


def python_files(name: str) -> list[Path]:
    """List the source files of a top-level module or package, without importing it."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        folders = spec.submodule_search_locations
        return sorted(path for folder in folders for path in Path(folder).rglob("*.py"))
    return [Path(spec.origin)] if spec and str(spec.origin).endswith(".py") and spec.origin else []


def _imported_names(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names=names):
                    yield from (each.name.partition(".")[0] for each in names)
                case ast.ImportFrom(module=str(name), level=0):
                    yield name.partition(".")[0]
                case ast.Call(
                    func=ast.Name("import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(str(name)), *_],
                ):
                    yield name.partition(".")[0]


def _own_files(name: str) -> list[Path]:
    if name in ("", "lnrc", "torch") or name in sys.stdlib_module_names:
        return []
    files = python_files(name)
    return [] if files and is_installed(files[0]) and name not in _installed_directly() else files


def is_installed(path: Path) -> bool:
    """Whether a file is a library's: of this environment, or of another that is on the path."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


@cache
def _installed_directly() -> set[str]:
    direct = (each for each in distributions() if each.read_text("direct_url.json"))
    return {path.parts[0].removesuffix(".py") for each in direct for path in each.files or ()}
