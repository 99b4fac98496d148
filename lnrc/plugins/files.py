"""Seeing which of the user's files a plug-in opens, so that their contents can enter its keys."""

import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from platformdirs import user_cache_path, user_config_path

from lnrc.plugins.imports import is_installed
from lnrc.utils.cache import cache_folder
from lnrc.utils.errors import PLUG_IN_FILES

Opened = dict[Path, bool]
"""Files, each with whether it was only read. One that is written to is an output."""

_WATCHING: list[Opened] = []
_WRITES = os.O_WRONLY | os.O_RDWR


@contextmanager
def watching_files() -> Iterator[Opened]:
    """Yield a mapping that gathers the files which a plug-in's code opens in this context.

    Native code, as for Parquet or safetensors, opens files unseen. So a file also counts if the
    plug-in gives its path to a function, and it is an output if it has changed by the end.
    """
    _install_hook()
    handed, profiler = dict[Path, int](), sys.getprofile()

    def note_paths(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_back and frame.f_back.f_code.co_filename in PLUG_IN_FILES:
            for path in _files_among(frame.f_locals.values()):
                handed.setdefault(path, path.stat().st_mtime_ns)

    _WATCHING.append(opened := Opened())
    sys.setprofile(note_paths)
    try:
        yield opened
    finally:
        sys.setprofile(profiler if callable(profiler) else None)
        _WATCHING.pop()
    for path, written_at in handed.items():
        is_unchanged = path.is_file() and path.stat().st_mtime_ns == written_at
        opened[path] = is_unchanged and opened.get(path, True)


def _files_among(arguments: Iterable[object]) -> Iterator[Path]:
    for argument in arguments:
        for each in argument if isinstance(argument, tuple) else [argument]:
            # A Path that is being built has no parts yet, and a text may be too long for a name.
            with suppress(AttributeError, OSError):
                is_file = isinstance(each, str | Path) and Path(each).is_file()
                if is_file and _is_users(path := Path(str(each)).absolute()):
                    yield path


@cache
def _install_hook() -> None:
    """Add one audit hook for good, since Python cannot remove one."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _WATCHING and not isinstance(arguments[0], int):
            path, is_read = Path(os.fsdecode(arguments[0])).absolute(), not arguments[2] & _WRITES
            callers = (
                frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())
            )
            if _is_users(path) and not PLUG_IN_FILES.isdisjoint(callers):
                _WATCHING[-1][path] = is_read and _WATCHING[-1].get(path, True)

    sys.addaudithook(hook)


def _is_users(path: Path) -> bool:
    """Whether a file is neither code, nor a library's, nor a cache's, nor the system's."""
    others = [sys.prefix, sys.base_prefix, "/proc", "/sys", "/dev", "/etc", "/usr"]
    others += map(str, (cache_folder(), user_cache_path(), user_config_path()))
    is_code = path.suffix == ".py" or "__pycache__" in path.parts or is_installed(path)
    return not is_code and not any(map(path.is_relative_to, others))
