"""Fit a pipeline's leading steps once for all the candidates that share them on the same rows."""

import hashlib
import pickle
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, SimpleNamespace
from typing import Any
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

import numpy as np
from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, process_routing

from .warning_log import record_warnings, warn_again

_N_KEPT = 4  # prefixes in a process, and sets of scored rows for each step
_SECONDS_KEPT = 3.0  # by an idle worker, which is never told that a search has ended

Prefix = tuple[bytes, ...]  # a digest of each leading step


class _StepPickler(pickle.Pickler):
    """Writes equal bytes for steps with the same class and parameters. Code counts by identity."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | FrozenEstimator):
            return id(value)
        if isinstance(value, MetadataRequest):  # it refers back to its estimator
            return repr(value)
        # __getstate__ could leave a parameter out.
        return [type(value), vars(value)] if hasattr(value, "get_params") else None


def _digest(value: Any) -> bytes:
    digest = hashlib.sha256()
    pickler = _StepPickler(SimpleNamespace(write=digest.update))
    pickler.fast = True  # or else equal values would differ by which of them are one object
    pickler.dump(value)
    return digest.digest()


def _is_skipped(step: Any) -> bool:
    return step is None or step == "passthrough"


def _is_plain_pipeline(model: Any, params: Mapping[str, Any]) -> bool:
    """Whether it is valid, and does nothing but run its steps. A subclass might do more."""
    if type(model) is not Pipeline or any(v for key, v in vars(model).items() if key != "steps"):
        return False
    names = {name for name, _ in model.steps if "__" not in name and name not in vars(model)}
    takers = tuple(f"{name}__" for name, step in model.steps if step is not None)
    return (
        len(names) == len(model.steps) > 1
        and all(_is_skipped(step) or hasattr(step, "transform") for _, step in model.steps[:-1])
        and hasattr(model.steps[-1][1], "fit")
        and (get_config()["enable_metadata_routing"] or all(p.startswith(takers) for p in params))
    )


def _leading_steps(pipeline: Pipeline, params: Mapping[str, Any]) -> Prefix:
    """Digest each step together with its own parameters, ``step__key``."""
    digests = []
    for name, step in pipeline.steps[:-1]:
        own = f"{name}__"
        entries = {key[len(own) :]: value for key, value in params.items() if key.startswith(own)}
        digests.append(_digest([step, entries]))
    return tuple(digests)


def shared_prefixes(
    estimators: Mapping[str, Any], fit_params: Mapping[str, Mapping[str, Any]]
) -> dict[str, Prefix]:
    """The leading steps that each candidate has in common with another, if it has any."""
    if len(estimators) < 2:
        return {}
    steps = {}
    for name, model in estimators.items():
        with suppress(Exception):  # what is malformed or cannot be pickled is fitted on its own
            if _is_plain_pipeline(model, fit_params[name]):
                # Routed metadata needs no entry: a step's requests decide what it gets.
                params = {key: id(value) for key, value in fit_params[name].items()}
                steps[name] = _leading_steps(model, params)
    counts = Counter(own[: k + 1] for own in steps.values() for k in range(len(own)))
    shared = {}
    for name, own in steps.items():
        n_shared = sum(counts[own[: k + 1]] > 1 for k in range(len(own)))
        if not all(_is_skipped(step) for _, step in estimators[name].steps[:n_shared]):
            shared[name] = own[:n_shared]
    return shared


@dataclass(eq=False)
class _Step:
    """A shared step: its fit, and its outputs by the rows that it transformed."""

    lock: Any = field(default_factory=threading.Lock)
    fitted: dict[bytes, Any] = field(default_factory=dict)
    outputs: dict[bytes, Any] = field(default_factory=dict)


def _keep_latest(kept: dict, key: Any, value: Any) -> None:
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > _N_KEPT:
        del kept[next(iter(kept))]


class StepStore:
    """The steps that a search fitted last. It arrives in a worker as that worker's own store."""

    def __init__(self, token: UUID | None = None) -> None:
        self._token, self._is_in_worker = token or uuid4(), token is not None
        self._lock = threading.Lock()
        self._steps: WeakValueDictionary[Any, _Step] = WeakValueDictionary()
        self._latest: dict[Any, list[_Step]] = {}
        self._timer: threading.Timer | None = None

    def __reduce__(self) -> tuple:
        return _store_in_worker, (self._token,)

    def steps(self, rows: Any, prefix: Prefix) -> list[_Step]:
        """The steps of a prefix on some rows, fitted or not."""
        with self._lock:
            keys = [(rows, prefix[: k + 1]) for k in range(len(prefix))]
            steps = [self._steps.setdefault(key, _Step()) for key in keys]
            _keep_latest(self._latest, keys[-1], steps)
            if self._timer:
                self._timer.cancel()
        return steps

    def end_cell(self) -> None:
        """In a worker, stay alive for the next cell, but only if it comes soon."""
        if self._is_in_worker:
            with self._lock:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(_SECONDS_KEPT, self.clear)
                self._timer.daemon = True
                self._timer.start()

    def clear(self) -> None:
        """Let go of every step that no cell is using."""
        with self._lock:
            self._latest.clear()


_stores: WeakValueDictionary[UUID, StepStore] = WeakValueDictionary()


def _store_in_worker(token: UUID) -> StepStore:
    return _stores.setdefault(token, StepStore(token))


class CopyError(Exception):
    """A step or its output, such as a generator, cannot be copied, and so cannot be shared."""


def _copy(value: Any) -> Any:
    try:
        return deepcopy(value)
    except Exception as error:
        raise CopyError from error


def _has_generator(value: Any) -> bool:
    """Whether a fitted step can draw random numbers, so that one transform alters the next."""
    if isinstance(value, list | tuple):
        return any(map(_has_generator, value))
    if hasattr(value, "get_params") and not isinstance(value, type):
        return any(map(_has_generator, vars(value).values()))
    return isinstance(value, np.random.RandomState | np.random.Generator | random.Random)


def _route(pipeline: Pipeline, params: dict[str, Any]) -> Any:
    """The metadata by step and method, as ``Pipeline.fit`` hands it out."""
    if get_config()["enable_metadata_routing"]:
        return process_routing(pipeline, "fit", **params)
    own: dict[str, dict] = {name: {} for name, _ in pipeline.steps}
    for key, value in params.items():
        name, _, parameter = key.partition("__")
        own[name][parameter] = value
    return {name: {"fit": own[name], "fit_transform": own[name]} for name in own}


def _fit_transform(step: Any, X: Any, y: Any, params: Any) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y, **params.get("fit_transform", {}))
    return step.fit(X, y, **params.get("fit", {})).transform(X, **params.get("transform", {}))


class SharedFit:
    """One cell's pipeline, fitted and scored through a store.

    Whatever leaves the store is a copy, since a later step may change its input in place.
    ``seconds_saved`` adds up the time of the work that other cells did for this one.
    """

    def __init__(self, store: StepStore, prefix: Prefix, rows: np.ndarray, repeat: int) -> None:
        # The repeat decides the seeds.
        self._steps = store.steps((rows.tobytes(), repeat), prefix)
        self._n_borrowed = 0  # leading steps of the model that are the store's own objects
        self.seconds_saved = 0.0

    def _once(self, lock: Any, kept: dict, key: bytes, compute: Callable[[], Any]) -> Any:
        """A failure is not kept: each candidate meets it for itself."""
        start = time.perf_counter()
        with lock:
            if key in kept:
                value, caught, seconds = kept[key]
                self.seconds_saved += max(seconds - (time.perf_counter() - start), 0)
            else:
                start = time.perf_counter()
                with record_warnings() as caught:
                    value = compute()
                _keep_latest(kept, key, (value, caught, time.perf_counter() - start))
        warn_again(caught)
        return value

    def fit(
        self, model: Pipeline, X: Any, y: Any, params: dict[str, Any], *, private: bool
    ) -> Pipeline:
        """Fit the model. With ``private``, its steps are copies that nobody else uses."""
        routed = _route(model, params)

        def fit_step(name: str, step: Any, get_input: Callable[[], Any]) -> tuple[Any, Any, bool]:
            return step, _fit_transform(step, get_input(), y, routed[name]), _has_generator(step)

        def get_input() -> Any:
            return X

        for k, shared in enumerate(self._steps):
            name, step = model.steps[k]
            if not _is_skipped(step):
                compute = partial(fit_step, name, step, get_input)
                step, output, is_random = self._once(shared.lock, shared.fitted, b"", compute)
                get_input, private = partial(_copy, output), private or is_random
                model.steps[k] = (name, _copy(step) if private else step)
                self._n_borrowed = self._n_borrowed if private else k + 1
        transformed = get_input()
        *rest, (last_name, last) = model.steps[len(self._steps) :]
        for name, step in rest:
            if not _is_skipped(step):
                transformed = _fit_transform(step, transformed, y, routed[name])
        last.fit(transformed, y, **routed[last_name]["fit"])
        return model

    def transform(
        self, model: Pipeline, rows: np.ndarray, get_input: Callable[[], Any]
    ) -> tuple[Pipeline, Any]:
        """The rest of the model and its input, for rows whose raw X is ``get_input()``."""

        def apply(step: Any, get_input: Callable[[], Any]) -> Any:
            return step.transform(get_input())

        for shared, (_, step) in zip(self._steps, model.steps[: self._n_borrowed], strict=False):
            if not _is_skipped(step):
                compute = partial(apply, step, get_input)
                output = self._once(shared.lock, shared.outputs, rows.tobytes(), compute)
                get_input = partial(_copy, output)
        return model[self._n_borrowed :], get_input()
