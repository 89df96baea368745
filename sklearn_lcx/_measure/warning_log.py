"""Collect the warnings of many fits, to report each of them once."""

import re
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple


class Caught(NamedTuple):
    """A warning as plain data, with all that a filter looks at."""

    category: type[Warning]
    text: str
    filename: str
    lineno: int
    module: str

    def as_warning(self) -> Warning:
        """An instance, of a subclass if the class cannot be built from its text."""
        with suppress(Exception):
            if str(warning := self.category(self.text)) == self.text:
                return warning
        plain = {"__init__": Warning.__init__, "__str__": Warning.__str__}
        return type(self.category.__name__, (self.category,), plain)(self.text)

    def is_error(self, filters: Iterable[tuple]) -> bool:
        """Whether the first of some ``warnings.filters`` to match would raise it."""
        for action, text, category, module, lineno in filters:
            if (
                issubclass(self.category, category)
                and (text is None or re.match(text, self.text))
                and (module is None or re.match(module, self.module))
                and lineno in (0, self.lineno)
            ):
                return action == "error"
        return False


@cache
def _module_of(filename: str) -> str:
    """Python tells filters which module warned, but tells hooks only the file."""
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") == filename:
            return name
    return "__main__"


@dataclass
class _WarningRecorder:
    """Records warnings for each thread, which ``catch_warnings`` alone cannot do safely.

    The first thread to start installs one hook for all, and the last to finish removes it.
    """

    _lock: Any = field(default_factory=threading.Lock)
    _caught: dict[int, list[list]] = field(default_factory=dict)

    def _install(self) -> None:
        self._context = warnings.catch_warnings()
        self._context.__enter__()
        show = warnings.showwarning

        def record(
            message: Any, category: Any, filename: str, lineno: int, *more: Any, **options: Any
        ) -> None:
            caught = Caught(category, str(message), filename, lineno, _module_of(filename))
            if not self.add([caught]):
                show(message, category, filename, lineno, *more, **options)

        warnings.showwarning = record
        warnings.simplefilter("always")

    def add(self, caught: Iterable[Caught]) -> bool:
        """Add to this thread's record, and tell whether it has one."""
        if stack := self._caught.get(threading.get_ident()):
            stack[-1].extend(caught)
        return bool(stack)

    @contextmanager
    def record(self) -> Iterator[list[Caught]]:
        thread, caught = threading.get_ident(), list[Caught]()
        with self._lock:
            if not self._caught:
                self._install()
            self._caught.setdefault(thread, []).append(caught)
        try:
            yield caught
        finally:
            with self._lock:
                self._caught[thread].pop()
                if not self._caught[thread]:
                    del self._caught[thread]
                if not self._caught:
                    self._context.__exit__(None, None, None)


_recorder = _WarningRecorder()
record_warnings = _recorder.record


def warn_again(caught: Iterable[Caught]) -> None:
    """Issue recorded warnings from where they first came, so that filters treat them the same."""
    if not _recorder.add(caught):
        for one in caught:
            warnings.warn_explicit(one.as_warning(), one.category, *one[2:])


def warn_once_each(caught: Iterable[Caught]) -> None:
    """Issue recorded warnings again. Those that differ only in their numbers count as one."""
    distinct = {
        (one.category, one.module, re.sub(r"[\d.e+-]*\d", "", one.text)): one for one in caught
    }
    warn_again(distinct.values())
