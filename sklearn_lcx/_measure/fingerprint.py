"""A digest of estimators and scorers that changes when their code does."""

import dis
import hashlib
import io
import pickle
import sys
import sysconfig
from functools import cache
from importlib.metadata import packages_distributions, version
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


_distributions = cache(packages_distributions)


@cache
def _library_version(module_name: str) -> str | None:
    """The version of the library that a module belongs to; None for the user's own code."""
    name = module_name.partition(".")[0]
    if name in sys.stdlib_module_names:
        return sys.version
    package = sys.modules.get(name)
    # In a notebook, __main__ can be the installed launcher that runs the user's code.
    if name == "__main__" or not (getattr(package, "__file__", None) or "").startswith(_INSTALLED):
        return None
    own = getattr(package, "__version__", None)
    return str(own or [*map(version, _distributions().get(name, []))])


def _tallies(function: FunctionType) -> set[str]:
    """Names that a function counts or logs in. They record its calls, and do not steer them."""
    names = set()
    for before, step in pairwise(dis.get_instructions(function)):
        if step.opname == "STORE_GLOBAL" or (
            step.opname == "STORE_ATTR" and before.opname == "SWAP"
        ):
            names.add(step.argval)
        elif step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval == "append":
            names.add(before.argval)
    return names


def _global_names(code: CodeType) -> set[str]:
    nested = (_global_names(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*nested)


class _Fingerprinter(pickle.Pickler):
    """Digest objects by value, libraries' code by version, and the user's code by content.

    ``joblib.hash`` knows functions and classes by name alone, so it misses an edited scorer.
    """

    def __init__(self) -> None:
        self._stream = io.BytesIO()
        super().__init__(self._stream)
        self._seen: set[Any] = set()
        self._digest = hashlib.sha256()

    def fingerprint(self, value: Any) -> str:
        self.dump(value)
        self._digest.update(self._stream.getvalue())
        return self._digest.hexdigest()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str | bytes | np.dtype):  # equal values, whatever their identity
            self._digest.update(repr(value).encode())
            return 0
        if isinstance(value, np.ndarray):
            return [joblib.hash(value, coerce_mmap=True)]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, ModuleType):
            return [value.__name__, _library_version(value.__name__)]
        if isinstance(value, type | FunctionType):
            release = _library_version(value.__module__ or "")
            is_local = "<" in value.__qualname__
            content = self._content(value) if release is None or is_local else None
            return [value.__module__, value.__qualname__, release, content]
        return None

    def _content(self, value: type | FunctionType) -> Any:
        if value in self._seen:
            return None
        self._seen.add(value)
        if isinstance(value, type):
            members = {name: _unwrap(member) for name, member in vars(value).items()}
            methods = (one for one in members.values() if isinstance(one, FunctionType))
            tallies = set().union(*map(_tallies, methods))
            kept = {name: member for name, member in members.items() if name not in tallies}
            return [value.__bases__, _constants_and_code(kept)]
        tallies = _tallies(value)
        names = sorted(_global_names(value.__code__) - tallies)
        used = {name: value.__globals__[name] for name in names if name in value.__globals__}
        for module in [one for one in used.values() if isinstance(one, ModuleType)]:
            if _library_version(module.__name__) is None:
                used |= {f".{name}": vars(module)[name] for name in names if name in vars(module)}
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        closure = [cell.cell_contents for name, cell in cells if name not in tallies]
        defaults = [value.__defaults__, value.__kwdefaults__]
        return [value.__code__, defaults, closure, _constants_and_code(used)]


def _unwrap(member: Any) -> Any:
    return getattr(member, "fget", None) or getattr(member, "__func__", member)


def _constants_and_code(namespace: dict[str, Any]) -> dict[str, Any]:
    """Leave out live objects, such as loggers and locks, and Python's own entries."""
    kinds = (type, FunctionType, ModuleType, str, int, float, tuple, list, dict, np.ndarray)
    return {
        name: value
        for name, value in namespace.items()
        if isinstance(value, kinds) and (callable(value) or not name.startswith("__"))
    }


def fingerprint(*values: Any) -> str:
    """A digest of some objects, their code included."""
    return _Fingerprinter().fingerprint(values)
