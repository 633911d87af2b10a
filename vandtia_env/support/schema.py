"""Checked records for what users write, with pydantic's findings put as one short message."""

import numbers
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from vandtia_env.errors import InputError, OptionError, brief, unknown

T = TypeVar("T")

MAX_ITEMS = 200
_MAX_NAME_LETTERS = 1_000


def plain_name(name: object) -> str:
    """A name as it is looked up: lower case, no accents, `_` for `-`."""
    text = str(name).strip()
    if len(text) > _MAX_NAME_LETTERS:  # It names nothing, and normalising can take quadratic time.
        return text
    letters = unicodedata.normalize("NFKD", text.lower().replace("-", "_"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {value}")
    return value


def _any_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _few(value: object) -> object:
    if isinstance(value, list | tuple | dict) and len(value) > MAX_ITEMS:
        raise ValueError(f"holds {len(value):,} items, far more than any game has")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]
AnyCase = Annotated[T, BeforeValidator(_any_case)]
Few = Annotated[T, BeforeValidator(_few)]
"""A list or a table that is counted before its items are checked."""


class Schema(BaseModel):
    """A frozen record that takes its keys in any letter case and refuses unknown ones."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if type(data) is dict and data.keys() <= cls.__pydantic_fields__.keys():
            return data
        if not isinstance(data, Mapping):
            return data
        named = {}
        for key, value in data.items():
            name = plain_name(key)
            if name not in cls.model_fields:
                raise ValueError(unknown(cls.key_word(), key, cls.model_fields))
            if name in named:
                raise ValueError(f"{name} is given twice")
            named[name] = value
        return named

    @classmethod
    def key_word(cls) -> str:
        """What messages call a key of this record."""
        return "key"

    @classmethod
    def parse(cls, data: object, error: type[InputError], source: object = None) -> Self:
        """Check `data`, and raise `error`, naming `source`, for its first fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as faults:
            fault = faults.errors()[0]
        cause = getattr(fault.get("ctx", {}).get("error"), "cause", None)
        message = _as_text(fault) if source is None else f"{source}: {_as_text(fault)}"
        raise error(message, **(cause or {"keys": list(fault["loc"][:1])}))


def _as_text(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        cause = "is required"
    elif fault["type"] == "model_type":
        cause = f"should be a table of keys and values, not {brief(fault['input'])}"
    else:
        cause = f"{fault['msg'].removeprefix('Input ')}, not {brief(fault['input'])}"
    place = ".".join(str(part) for part in fault["loc"])
    return f"{place}: {cause}" if place else cause


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Check an argument that must be an integer from `low` to `high`."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or not low <= (number := int(value)) <= high:  # type: ignore[call-overload]
        raise OptionError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {brief(value)}"
        )
    return number


def refuse_newer(
    data: object, supported: int, error: type[InputError], source: object = None
) -> None:
    """Look at a stored file's `format_version` first, since a newer one may have unknown keys."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > supported:
        where = "" if source is None else f"{source}: "
        raise error(
            f"{where}its format version {brief(version)} is newer than this package reads "
            f"({supported}); upgrade vandtia_env"
        )
