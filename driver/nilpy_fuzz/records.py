"""Turns parsed JSON or TOML into frozen dataclasses, naming whatever does not fit."""

import dataclasses
import difflib
import types
import typing
from functools import cache
from typing import Any, Literal, TypeVar

from nilpy_fuzz.errors import CannotWork

Record = TypeVar("Record")


@cache
def _field_types(record: type) -> dict[str, Any]:
    hints = typing.get_type_hints(record)
    return {field.name: hints[field.name] for field in dataclasses.fields(record)}


def load(record: type[Record], data: object, where: str) -> Record:
    return typing.cast(Record, _convert(record, data, where, ""))


def _convert(wanted: Any, value: object, where: str, key: str) -> object:
    origin, arguments = typing.get_origin(wanted), typing.get_args(wanted)

    def misfit(expectation: str) -> CannotWork:
        return CannotWork(f"{where}: {key or 'the content'} must be {expectation}")

    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(arguments[0], value, where, key)
    if origin is Literal:
        if value not in arguments:
            raise misfit("one of " + ", ".join(arguments))
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise misfit("a list")
        return tuple(_convert(arguments[0], item, where, f"each of {key}") for item in value)
    if origin is dict or dataclasses.is_dataclass(wanted):
        if not isinstance(value, dict):
            raise misfit("a table")
        if origin is dict:
            return {
                name: _convert(arguments[1], item, where, f"{key}.{name}")
                for name, item in value.items()
            }
        return _build(wanted, value, where, f"{key}." if key else "")
    if type(value) is wanted or (wanted is float and type(value) is int):
        return value
    raise misfit(
        {str: "text", bool: "true or false", int: "a whole number"}.get(wanted, "a number")
    )


def _build(record: Any, table: dict[str, object], where: str, prefix: str) -> object:
    known = _field_types(record)
    for name in table:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {near[0]}?" if near else "the keys are " + ", ".join(known)
            raise CannotWork(f"{where}: unknown key {prefix}{name}; {advice}")
    for field in dataclasses.fields(record):
        required = field.default is field.default_factory
        if required and field.name not in table:
            raise CannotWork(f"{where}: {prefix}{field.name} is missing")
    return record(
        **{name: _convert(known[name], item, where, prefix + name) for name, item in table.items()}
    )
