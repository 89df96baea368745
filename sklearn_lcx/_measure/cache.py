"""Keep finished work on disk, where a damaged entry counts as a missing one."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar

import cloudpickle
import joblib
from sklearn.utils.validation import check_memory

from .dataset import Dataset

T = TypeVar("T")


def _sealed(key: str, compute: Callable[[], Any]) -> tuple[bytes, bytes]:
    result = compute()
    try:
        payload = pickle.dumps(result)  # by name, a script's classes come back as themselves
    except (pickle.PicklingError, AttributeError):  # a refitted pipeline may hold a lambda
        payload = cloudpickle.dumps(result)
    return hashlib.sha256(payload).digest(), payload


class Cache:
    """A :class:`joblib.Memory` for one data set, whose entries carry a checksum."""

    def __init__(self, memory: Any, data: Dataset) -> None:
        self._sealed = memory.cache(_sealed, ignore=["compute"])
        # joblib notes a function's source only in the first folder that a process uses. Without
        # that note a worker would miss an entry, so a function that it has not met writes it.
        memory.cache(FunctionType(_sealed.__code__, globals())).call_and_shelve("", tuple).clear()
        self.data_key = joblib.hash((data.X, data.y), coerce_mmap=True)

    @classmethod
    def open(cls, memory: Any, data: Dataset) -> "Cache | None":
        """The cache that the user's ``memory`` asks for, if any."""
        memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
        return None if memory.location is None else cls(memory, data)

    def get(self, key: Any, compute: Callable[[], T]) -> T:
        """The stored result, or else ``compute()``.

        Nothing is stored if the key is None, ``compute`` raises or its result cannot be pickled.
        """
        if key is None:
            return compute()
        key, computed = joblib.hash((self.data_key, key)), []

        def compute_and_keep() -> T:
            computed.append(compute())
            return computed[0]

        try:
            entry = self._sealed(key, compute_and_keep)
            if not computed:
                with suppress(Exception):  # damage can take any form
                    checksum, payload = entry
                    if hashlib.sha256(payload).digest() == checksum:
                        return pickle.loads(payload)
                self._sealed.call(key, compute_and_keep)
        except Exception:
            if not computed:
                raise
        return computed[0]
