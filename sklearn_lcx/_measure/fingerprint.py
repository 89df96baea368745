"""Digest estimators and scorers with their code and its variables, alike in every process."""

import hashlib
import io
import sys
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import joblib
import numpy as np

from .sources import Sources

_CACHED_FUNCTION = type(cache(len))
_COUNTS: dict[type, Any] = {int: int, float: float, list: len, deque: len, Counter: Counter.total}
_BOOKKEEPING = {"__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}


@dataclass
class Fingerprint:
    """The digests of some objects, apart so that logs can be left out.

    ``tallies`` has the variables that could be logs or counters, by name, and ``counts`` how far
    each has got. ``outline`` covers all else but the ``modules`` in use. ``constants`` has the
    code, strings and numbers once more.
    """

    outline: str = ""
    tallies: dict[str, list[str]] = field(default_factory=dict)
    counts: dict[str, float] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)
    constants: set[tuple[str, str]] = field(default_factory=set)


def fingerprint(value: Any, sources: Sources, *, follow_imports: bool = False) -> Fingerprint:
    """Digest an object, or raise if it cannot be pickled.

    ``follow_imports`` takes in the loaded modules that functions import when they run.
    """
    found = Fingerprint()
    found.outline = _Digester(found, sources, {}, follow_imports).digest(value)
    return found


def _names(code: CodeType) -> set[str]:
    nested = (_names(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*nested)


def _globals(function: FunctionType) -> dict[str, Any]:
    """The globals that cloudpickle would send with a function."""
    code = function.__code__
    names = sorted(name for name in _names(code) & function.__globals__.keys() if name[:2] != "__")
    cells = tuple(CellType() for _ in code.co_freevars)
    blank = FunctionType(code, dict.fromkeys(names), closure=cells)
    sent = cloudpickle.loads(cloudpickle.dumps(blank)).__globals__
    return {name: function.__globals__[name] for name in names if name in sent}


def _closure(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            yield name, cell.cell_contents


class _Digester(cloudpickle.Pickler):
    """Pickles into a hash, with libraries' code by name and the user's own by value.

    cloudpickle alone names whatever it can import, and its bytes depend on the process: on the
    order of sets, on which equal strings are one object, and on a random token for each class.
    """

    def __init__(
        self, found: Fingerprint, sources: Sources, seen: dict[Any, int], follow_imports: bool
    ) -> None:
        self._hash = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self._hash.update))
        self._found, self._sources, self._seen = found, sources, seen
        self._follow_imports, self._is_in_code = follow_imports, False

    def digest(self, value: Any) -> str:
        self.dump(value)
        return self._hash.hexdigest()

    def _apart(self, value: Any, *, shared: bool = False) -> str:
        """The digest of a part. Unless ``shared``, what it holds affects no other digest."""
        found, seen = (self._found, self._seen) if shared else (Fingerprint(), dict(self._seen))
        digester = _Digester(found, self._sources, seen, self._follow_imports)
        digester._is_in_code = True
        digest = digester.digest(value)
        rest = None if shared else (found.tallies, self._sources.digest(found.modules))
        return hashlib.sha256(repr((digest, rest)).encode()).hexdigest()

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (str, bytes) or isinstance(value, np.dtype):
            self._hash.update(ascii(value).encode())
            return 0
        if type(value) in (np.ndarray, np.memmap):
            if value.dtype.hasobject or value.dtype.names:  # their bytes hold pointers or padding
                return [value.dtype, value.shape, value.tolist()]
            return [joblib.hash(value, coerce_mmap=True)]
        if type(value) in (set, frozenset):
            return sorted(ascii(one) if type(one) is str else self._apart(one) for one in value)
        if type(value) is CodeType:  # without its file and lines, which do not change what it does
            signature = [value.co_argcount, value.co_kwonlyargcount, *value.co_varnames]
            body = [value.co_code, value.co_exceptiontable, [*value.co_names], [*value.co_consts]]
            return [signature, body]
        if isinstance(value, ModuleType):
            self._found.modules.add(value.__name__)
            return [value.__name__]
        if isinstance(value, type | FunctionType):
            return [value.__module__, value.__qualname__, self._definition(value)]
        if isinstance(value, _CACHED_FUNCTION):
            return [value.__wrapped__]
        return [value.func] if isinstance(value, cached_property) else None

    def reducer_override(self, value: Any) -> Any:
        # A lock, a file or a connection that code uses has no value to digest: the probe sees
        # its effect. One among the parameters still raises.
        if self._is_in_code and (
            isinstance(value, io.IOBase) or type(value) not in self.dispatch_table
        ):
            try:
                value.__reduce_ex__(self.proto)
            except Exception:
                return str, (type(value).__name__,)
        return NotImplemented

    def _definition(self, value: type | FunctionType) -> Any:
        module = value.__module__ or ""
        # A wrapper takes the module of the function that it wraps, but keeps its own globals.
        home = getattr(value, "__globals__", {}).get("__name__", module)
        self._found.modules |= {module, home}
        if all(map(self._sources.is_library, (module, home))) and "<" not in value.__qualname__:
            return None
        if value in self._seen:
            return self._seen[value]
        self._seen[value] = len(self._seen)
        owner = f"{module}.{value.__qualname__}"
        if isinstance(value, type):
            members = {k: v for k, v in sorted(vars(value).items()) if k not in _BOOKKEEPING}
            return [[*value.__bases__], self._variables(owner, members)]
        code = self._apart(value.__code__)
        closure = dict(_closure(value))
        defaults = {"<defaults>": (value.__defaults__, value.__kwdefaults__)}
        parts = [code, self._variables(owner, defaults | vars(value) | closure)]
        if self._sources.is_library(home):
            return parts
        self._found.constants.add(("<code>", code))
        names, used = sorted(_names(value.__code__)), _globals(value)
        # Any other name may be that of a module which the function imports when it runs.
        imports = [name for name in names if name not in used]
        self._found.modules.update(imports, [value.__globals__.get("__package__") or ""])
        loaded = [sys.modules.get(name.partition(".")[0]) for name in imports]
        near = [*used.values(), *closure.values(), *loaded * self._follow_imports]
        return [*parts, self._variables(home, used), *self._attributes(near, names)]

    def _attributes(self, values: list[Any], names: list[str]) -> Iterator[Any]:
        """What a function with these names could read from those values that are own modules."""
        waiting, done = deque(values), set()
        while waiting:
            one = waiting.popleft()
            if isinstance(one, ModuleType) and one not in done:
                done.add(one)
                used = {name: vars(one)[name] for name in names if name in vars(one)}
                if not self._sources.is_library(one.__name__):
                    waiting += used.values()
                    yield self._variables(one.__name__, used)

    def _variables(self, owner: str, variables: Mapping[Any, Any], depth: int = 2) -> list[Any]:
        """Digest a namespace, and set aside whatever in it could be a log or a counter."""
        digests: list[Any] = []
        for key, value in list(variables.items()):
            name = f"{owner}.{key}"
            if type(value) in (int, float, str, bool):
                self._found.constants.add((name, repr(value)))
            if count := _COUNTS.get(type(value)):
                self._found.counts[name] = self._found.counts.get(name, 0) + count(value)
                self._found.tallies.setdefault(name, []).append(self._apart(value))
                digests.append([key])
            elif type(value) is dict and depth and all(type(one) is str for one in value):
                digests.append([key, self._variables(name, value, depth - 1)])
            else:
                digests.append([key, self._apart(value, shared=True)])
        return digests
