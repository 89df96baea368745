"""Keep finished work on disk, under a key that changes with anything that could change it."""

import hashlib
import os
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import joblib
import numpy as np
import scipy
import sklearn
from sklearn.utils.validation import check_memory

from .._version import __version__
from .dataset import Dataset

T = TypeVar("T")


def _sealed(key: str, compute: Callable[[], Any]) -> tuple[bytes, bytes]:
    result = compute()
    try:
        payload = pickle.dumps(result)
    except (pickle.PicklingError, AttributeError):  # a refitted pipeline may hold a lambda
        payload = pickle.dumps(joblib.wrap_non_picklable_objects(result, keep_wrapper=False))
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
