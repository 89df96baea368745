"""How public objects are pickled: under their public name, as plain data with a format number."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache, cached_property
from pickle import UnpicklingError
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ._migration import upgrade

# The names of stored attributes and of records' fields are the format. To change one, raise
# this number and convert the older state in ``upgrade``.
FORMAT = 2

Class = TypeVar("Class", bound=type)

_hints = cache(get_type_hints)


def stored(cls: Class) -> Class:
    """Make a class that ``sklearn_lcx`` exports pickle without naming a private module.

    An attribute that the class annotates with a private dataclass or named tuple, alone or in
    ``X | None``, ``list[X]`` or ``dict[str, X]``, is stored as a dict of that record's fields.
    Cached properties, and the attributes listed in ``_not_stored``, are left out.
    """
    hints = _hints(cls)

    def get_state(self: Any) -> dict[str, Any]:
        return {"_format": FORMAT} | {
            name: _convert(value, hints.get(name), _as_dict)
            for name, value in getattr(self, "__dict__", {}).items()
            if name not in getattr(cls, "_not_stored", ())
            and not isinstance(getattr(cls, name, None), cached_property)
        }

    def set_state(self: Any, state: dict[str, Any]) -> None:
        state = dict(state)
        if (found := state.pop("_format", 1)) > FORMAT:
            raise UnpicklingError(
                f"This {cls.__name__} was saved in format {found} by a newer sklearn-lcx, and "
                f"this one reads formats up to {FORMAT}. Upgrade sklearn-lcx to load it."
            )
        for name, value in (upgrade(state) if found < FORMAT else state).items():
            vars(self)[name] = _convert(value, hints.get(name), _as_record)

    cls.__module__ = __package__
    cls.__getstate__, cls.__setstate__ = get_state, set_state  # type: ignore[assignment, attr-defined]
    return cls


def _convert(value: Any, hint: Any, convert_record: Callable[[Any, Any], Any]) -> Any:
    """Convert the private records that an annotation announces, and nothing else."""
    if value is None:
        return None
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType and arguments[1:] == (NoneType,):
        return _convert(value, arguments[0], convert_record)
    if origin is list:
        return [_convert(one, arguments[0], convert_record) for one in value]
    if origin is dict:
        return {key: _convert(one, arguments[1], convert_record) for key, one in value.items()}
    is_record = is_dataclass(hint) or hasattr(hint, "_fields")
    if is_record and hint.__module__.startswith(f"{__package__}._"):
        return convert_record(value, hint)
    return value


def _as_dict(record: Any, cls: Any) -> dict[str, Any]:
    fields = _hints(cls).items()
    return {name: _convert(getattr(record, name), hint, _as_dict) for name, hint in fields}


def _as_record(values: dict[str, Any], cls: Any) -> Any:
    """A field that is not stored takes its default."""
    fields = [(name, hint) for name, hint in _hints(cls).items() if name in values]
    return cls(**{name: _convert(values[name], hint, _as_record) for name, hint in fields})
