"""The base classes of frozen data: settings, which users write, and records, which lnrc stores."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from lnrc.utils.cache import cached_digest
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError, unknown

Value = bool | int | float | str | None
Params = dict[str, Value]
Count = Annotated[int, Field(gt=0, strict=True)]


AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
"""Lets a spec write a list of one as that one value."""


def at_most(limit: int) -> AfterValidator:
    """Return a check that refuses a number above a limit, which no real use comes near."""

    def check(number: int) -> int:
        if number > limit:
            raise ValueError(f"{number:,} is above the limit of {limit:,}.")
        return number

    return AfterValidator(check)


def _read_units(time: object) -> object:
    if isinstance(time, str) and time[-1:].isalpha():
        import pandas as pd

        return pd.Timedelta(time).total_seconds()
    return time


Seconds = Annotated[float, Field(gt=0), BeforeValidator(_read_units)]
"""A length of time, written as seconds or with a unit, such as `30m`."""


class Record(BaseModel):
    """Stored JSON. Fields that a later release has added are ignored, at any depth."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Settings(BaseModel):
    """Values that are checked once and never change. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_default=True
    )

    left_out_at: ClassVar[Params] = {}
    """Settings that are newer than stored runs, each with the value that those runs implied.

    At that value a setting stays out of a run's recipe, the JSON whose hash names the run. So
    adding it makes no stored run stale. Its default may change later, but its value here cannot.
    """

    def recipe_values(self) -> Params:
        """Return the settings that enter a run's recipe."""
        values, implied = self.model_dump(), self.left_out_at
        return {k: v for k, v in values.items() if k not in implied or v != implied[k]}

    @classmethod
    def key_names(cls) -> list[str]:
        """List the keys as a spec spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str = "") -> Self:
        """Validate a user's values, or raise one `InputError` that lists every fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = _describe(error.errors(), values)
            raise InputError((where and f"{where}: ") + "\n  ".join(faults)) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: object, info: ValidationInfo) -> object:
        if isinstance(values, Mapping) and info.context != "stored":
            for key in values:
                if key not in cls.key_names():
                    raise ValueError(unknown("key", key, cls.key_names()))
        return values


class Component(Settings):
    """The hyperparameters of a method or a model, under the name that a spec calls it by."""

    name: ClassVar[str]
    code: ClassVar[str | None] = None
    """The digest of a plug-in's source, which is set when it is loaded."""

    imports: ClassVar[str | None] = None
    """The digest of the user's own modules that a plug-in imports, if there are any."""
    opened_files: ClassVar[Mapping[Path, bool]] = {}
    """The user's files that a plug-in was seen to open, each with whether it only read it."""

    def recipe_values(self) -> Params:
        """Return the parameters that enter a run's recipe: for a plug-in, all of them."""
        return self.model_dump() if self.code else super().recipe_values()

    def code_recipe(self) -> Params:
        """Return the digests of a plug-in's code and of the files that it reads."""
        if self.code is None:
            return {}
        files = dict.fromkeys(self.named_files(), True) | dict(self.opened_files)
        read = (path for path, is_read in files.items() if is_read and path.is_file())
        contents = [(path.name, cached_digest(path)) for path in sorted(read)]
        found = {"code": self.code, "imports": self.imports, "files": contents and digest(contents)}
        return {key: value for key, value in found.items() if value}

    def named_files(self) -> list[Path]:
        """List the files whose paths are parameters."""
        paths = (os.path.expanduser(value) for _, value in self if isinstance(value, str))  # noqa: PTH111
        return [Path(path).absolute() for path in paths if os.path.isfile(path)]  # noqa: PTH113

    def check_parameters(self) -> None:
        """Refuse a parameter that could not stand in a spec, or that hides an attribute."""
        for name, value in self:
            if any(name in vars(base).get("__class_vars__", ()) for base in type(self).__mro__):
                raise InputError(f"{name} is not a parameter. Set it with no type annotation.")
            if not isinstance(value, Value):
                raise InputError(f"{name} must be a number, a truth value or a text.")

    def recipe(self) -> Params:
        """Return the component's part of a run's recipe: its name, parameters and code's hash."""
        return {"name": self.name, **self.recipe_values()} | self.code_recipe()


def _describe(faults: list[ErrorDetails], values: object) -> list[str]:
    """Return a line for each faulty key. pydantic gives one for each type that a key may have."""
    lines: dict[str, str] = {}
    for fault in sorted(faults, key=lambda f: (f["type"].endswith("_type"), -len(f["loc"]))):
        key = ".".join(_keys_along(fault["loc"], values))
        if fault["type"] == "missing":
            key = f"{key}.{fault['loc'][-1]}".lstrip(".")
            lines[key] = f"Add the key {key!r}."
        elif not any(f"{other}.".startswith(f"{key}.") for other in lines):
            if fault["type"] == "value_error":
                message = str(fault["ctx"]["error"])
            else:
                wanted = re.sub(r" or (an )?instance of \w+", "", fault["msg"])
                if "bool" in fault["loc"]:
                    wanted = "Input should be a number, a truth value or a text"
                message = f"{wanted}, not {fault['input']!r}."
            lines[key] = f"{key}: {message}" if key else message
    return [*lines.values()]


def _keys_along(location: Sequence[str | int], values: Any) -> list[str]:
    """Keep the steps of an error's location that the user wrote, and not pydantic's type names."""
    keys = []
    for step in location:
        is_key = isinstance(values, Mapping) and step in values
        if is_key or (isinstance(values, list) and step in range(len(values))):
            keys.append(str(step))
            values = values[step]
    return keys
