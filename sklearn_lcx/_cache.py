"""Keep finished work on disk, under a key that changes with anything that could change it."""

import hashlib
import io
import os
import pickle
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import joblib
import numpy as np
import scipy
import sklearn
from sklearn.utils.validation import check_memory

from ._dataset import Dataset
from ._version import __version__

T = TypeVar("T")
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


@cache
def _library_version(module_name: str) -> str | None:
    """The version of the library that a module belongs to; None for the user's own code."""
    from importlib.metadata import version

    package = sys.modules.get(module_name.partition(".")[0])
    if module_name in sys.builtin_module_names:
        return sys.version
    if not (getattr(package, "__file__", None) or "").startswith(_INSTALLED):
        return None
    if module_name == "__main__":  # a launcher that runs the user's code, such as a notebook's
        return None
    if hasattr(package, "__version__") or module_name.partition(".")[0] in sys.stdlib_module_names:
        return str(getattr(package, "__version__", sys.version))
    return " ".join(map(version, _distributions().get(module_name.partition(".")[0], [])))


@cache
def _distributions() -> Any:
    from importlib.metadata import packages_distributions

    return packages_distributions()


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
            version = _library_version(value.__module__ or "")
            is_local = "<" in value.__qualname__
            content = self._content(value) if version is None or is_local else None
            return [value.__module__, value.__qualname__, version, content]
        return None

    def _content(self, value: type | FunctionType) -> Any:
        if value in self._seen:
            return None
        self._seen.add(value)
        if isinstance(value, type):
            members = {name: _unwrap(member) for name, member in vars(value).items()}
            return [value.__bases__, _constants_and_code(members)]
        names = sorted(_global_names(value.__code__))
        used = {name: value.__globals__[name] for name in names if name in value.__globals__}
        for module in [one for one in used.values() if isinstance(one, ModuleType)]:
            if _library_version(module.__name__) is None:
                used |= {f".{name}": vars(module)[name] for name in names if name in vars(module)}
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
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


def _sealed(key: str, compute: Callable[[], Any]) -> tuple[bytes, bytes]:
    payload = pickle.dumps(compute())
    return hashlib.sha256(payload).digest(), payload


class Cache:
    """A :class:`joblib.Memory` for one data set, whose entries carry a checksum."""

    def __init__(self, memory: Any, data: Dataset) -> None:
        self._sealed = memory.cache(_sealed, ignore=["compute"])
        self.data_key = joblib.hash((data.X, data.y), coerce_mmap=True)
        self._versions = (__version__, sklearn.__version__, np.__version__, scipy.__version__)

    @classmethod
    def open(cls, memory: Any, data: Dataset) -> "Cache | None":
        """The cache that the user's ``memory`` asks for, if any."""
        memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
        return None if memory.location is None else cls(memory, data)

    def get(self, key: Any, compute: Callable[[], T]) -> T:
        """The stored result, or else ``compute()``. Exceptions are not stored."""
        key = joblib.hash((self.data_key, self._versions, key))
        entry = self._sealed(key, compute)
        if not _is_intact(entry):
            self._sealed.call(key, compute)
            entry = self._sealed(key, compute)
        return pickle.loads(entry[1])


def _is_intact(entry: Any) -> bool:
    match entry:
        case (bytes(checksum), bytes(payload)):
            return hashlib.sha256(payload).digest() == checksum
    return False
