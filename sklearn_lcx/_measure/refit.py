"""Train the chosen estimator for good, here or on a worker."""

import os
import time
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from .cache import Cache
from .dataset import Dataset, fit_model
from .measurement import Cell, Measurement
from .warning_log import record_warnings


class Refit(NamedTuple):
    """An estimator to train on ``rows``, or on all of them if that is None."""

    cell: Cell
    estimator: Any
    rows: np.ndarray | None
    key: Any

    def fit(self, data: Dataset, cache: Cache | None) -> Any:
        """The trained estimator."""
        model, X, y, params = self.estimator, data.X, data.y, data.fit_params[self.cell.name]
        if self.rows is not None:
            X, y = data.take(self.rows, model, self.rows)
            params = data.take_params(params, self.rows)

        fit = partial(fit_model, model, X, y, params)
        return cache.get(self.key, fit) if cache else fit()

    def run(self, data: Dataset, cache: Cache | None) -> Measurement:
        """Fit on a worker. Whatever goes wrong is left for the caller's own fit to meet."""
        start = time.perf_counter()
        try:
            with record_warnings() as caught, open(os.devnull, "wb") as nowhere:
                model = self.fit(data, cache)
                seconds = time.perf_counter() - start
                cloudpickle.dump(model, nowhere)  # one that cannot travel would break the pool
        except Exception:
            return Measurement(self.cell)
        return Measurement(self.cell, fit_time=seconds, warnings=tuple(caught), model=model)
