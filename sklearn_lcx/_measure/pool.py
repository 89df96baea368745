"""Spread jobs over joblib's workers, and outlive a job that kills its worker."""

import pickle
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from .cache import Cache
from .cell import Job, dask_client, describe_exception
from .dataset import Dataset
from .measurement import Measurement
from .refit import Refit


def _is_worker_death(error: Exception) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"  # dask's


def _holds_text(X: Any) -> bool:
    return hasattr(X, "columns") or isinstance(next(iter(_safe_indexing(X, [0]))), str)


class _SentOnce:
    """Arrives in a worker as the object that it wraps, which the worker unpickles only once.

    joblib shares arrays of numbers between tasks, but would pickle strings again for each.
    """

    def __init__(self, value: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        payload = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        parts = (memoryview(payload), *(buffer.raw() for buffer in buffers))
        self._arguments = uuid4(), [np.frombuffer(part, np.uint8) for part in parts]

    def __reduce__(self) -> tuple:
        return _receive, self._arguments


_received: dict[UUID, Any] = {}


def _receive(token: UUID, parts: list[Any]) -> Any:
    if token not in _received:
        _received.clear()
        _received[token] = pickle.loads(parts[0], buffers=parts[1:])
    return _received[token]


class Pool(ExitStack):
    """Workers that stay up, and keep the data, from one batch of jobs to the next."""

    def __init__(
        self, data: Dataset, cache: Cache | None, n_jobs: int | None, pre_dispatch: int | str
    ) -> None:
        super().__init__()
        self._data, self._cache = data, cache
        backend, _ = get_active_backend()
        self._client = dask_client()
        self._uses_loky = isinstance(backend, LokyBackend)
        self._n_jobs, self._pre_dispatch = n_jobs, pre_dispatch
        self._return_as = "generator_unordered" if backend.supports_return_generator else "list"
        self._parallel: Any = None
        self.n_workers = effective_n_jobs(n_jobs)

    def _start(self) -> None:
        parallel = Parallel(
            self._n_jobs, return_as=self._return_as, batch_size=1, pre_dispatch=self._pre_dispatch
        )
        self._parallel = self.enter_context(parallel)
        self._shared = self._data
        if self._client and self.n_workers > 1:  # with one thread, joblib runs the jobs here
            # joblib would send the data to dask's workers again with every batch.
            self._shared = self._client.scatter([self._data], broadcast=True, hash=False)[0]
        elif self._uses_loky and self.n_workers > 1 and _holds_text(self._data.X):
            self._shared = replace(self._data, X=_SentOnce(self._data.X))

    def run(self, jobs: Iterator[Job | Refit]) -> Iterator[Measurement]:
        """Start the jobs in order, and yield their results as they finish."""
        if self._parallel is None:
            self._start()
        pending = {}

        def tasks() -> Iterator[Any]:
            for job in jobs:
                pending[job.cell] = job
                yield delayed(type(job).run)(job, self._shared, self._cache)

        try:
            for done in self._parallel(tasks()):
                del pending[done.cell]
                yield done
        except Exception as error:
            if not _is_worker_death(error):
                raise
            self.close()
            self._parallel = None
            yield from self._find_killer(list(pending.values()), error)
            yield from self.run(iter(jobs))

    def _find_killer(self, suspects: list[Job | Refit], error: Exception) -> Iterator[Measurement]:
        """Give each candidate the pool to itself: one that breaks it alone is the killer."""
        suspects.sort(key=lambda job: job.cell.name)
        batches = [list(jobs) for _, jobs in groupby(suspects, lambda job: job.cell.name)]
        if len(batches) == 1:
            cause = f"It killed its worker. {describe_exception(error)}"
            yield from (Measurement(j.cell, failure=cause, is_fatal=True) for j in suspects)
        else:
            for jobs in batches:
                yield from self.run(iter(jobs))
