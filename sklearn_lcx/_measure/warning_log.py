"""Collect the warnings of many fits, to report each of them once."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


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

        def record(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if stack := self._caught.get(threading.get_ident()):
                stack[-1].append((category, str(message)))
            else:
                show(message, category, *where, **more)

        warnings.showwarning = record
        warnings.simplefilter("always")

    @contextmanager
    def record(self) -> Iterator[list[tuple[type[Warning], str]]]:
        thread, caught = threading.get_ident(), list[tuple[type[Warning], str]]()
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


record_warnings = _WarningRecorder().record


def warn_once_each(caught: Iterable[tuple[type[Warning], str]], stacklevel: int) -> None:
    """Issue recorded warnings again. Those that differ only in their numbers count as one."""
    distinct = {(kind, re.sub(r"[\d.e+-]*\d", "", text)): text for kind, text in caught}
    for (kind, _), text in distinct.items():
        warnings.warn(text, kind, stacklevel=stacklevel + 1)
