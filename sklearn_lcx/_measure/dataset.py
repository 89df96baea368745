"""The user's data and metadata: routed once, then sliced and never converted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from .scorer_names import split_scoring


def _length(value: Any) -> int | None:
    if hasattr(value, "shape"):
        return value.shape[0] if value.shape else None
    return len(value) if isinstance(value, list | tuple) else None


def _take(values: Any, rows: np.ndarray) -> Any:
    # _safe_indexing spends longer on recognising an array than on slicing a small one.
    return values[rows] if type(values) is np.ndarray else _safe_indexing(values, rows)


def check_estimator_instance(estimator: Any, parameter: str) -> None:
    """Raise unless the parameter is an estimator that can be cloned and fitted."""
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("fit", "get_params")):
        raise TypeError(f"{parameter} must be an estimator instance, got {estimator!r}.")


def fit_model(model: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    """Fit a model, whose ``fit`` need not take a target if there is none."""
    model.fit(*((X,) if y is None else (X, y)), **params)
    return model


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows, with the metadata of each candidate's ``fit``, of the scorer and of the splitter.

    Where several metrics were routed metadata, ``metric_params`` has each one's, by its label.
    """

    X: Any
    y: Any
    n_rows: int
    fit_params: Mapping[str, dict[str, Any]]
    score_params: dict[str, Any]
    split_params: dict[str, Any]
    metric_params: Mapping[Any, dict[str, Any]] = field(default_factory=dict)

    def for_metric(self, label: str | None) -> "Dataset":
        """The same rows, with the ``score_params`` of one metric."""
        own = self.metric_params.get(label)
        return self if own is None else replace(self, score_params=own)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """The group of each row as a number from 0 up, if there are groups."""
        groups = self.split_params.get("groups")
        return None if groups is None else np.unique(np.ravel(groups), return_inverse=True)[1]

    @cached_property
    def n_units(self) -> int:
        """The number of groups, or else of rows."""
        return self.n_rows if self.groups is None else int(self.groups.max()) + 1

    @property
    def _is_square(self) -> bool:
        return getattr(self.X, "shape", None) == (self.n_rows, self.n_rows)

    def check_is_kernel(self) -> None:
        """Raise unless X can be a precomputed kernel."""
        if not self._is_square:
            raise ValueError("A precomputed kernel X must be a square array or sparse matrix.")

    def take(self, rows: np.ndarray, estimator: Any, train_rows: np.ndarray) -> tuple[Any, Any]:
        """Some rows of X and y."""
        return self.take_features(rows, estimator, train_rows), self.take_targets(rows)

    def take_features(self, rows: np.ndarray, estimator: Any, train_rows: np.ndarray) -> Any:
        """Some rows of X. A precomputed kernel keeps the columns of ``train_rows``."""
        X = _take(self.X, rows)
        if self._is_square and get_tags(estimator).input_tags.pairwise:
            X = _safe_indexing(X, train_rows, axis=1)
        return X

    def take_targets(self, rows: np.ndarray) -> Any:
        """Some rows of y."""
        return None if self.y is None else _take(self.y, rows)

    def take_params(self, params: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
        """Slice the metadata that has a value for each row."""
        return {
            name: _take(indexable(value)[0], rows) if _length(value) == self.n_rows else value
            for name, value in params.items()
        }


def _scorer_prefix(label: str | None) -> str:
    return "scorer for " if label is None else f"scorer {label!r} for "


def build_router(
    owner: Any, estimators: Mapping[str, Any], scoring: Any, cv: Any
) -> MetadataRouter:
    """Route metadata as :class:`~sklearn.model_selection.GridSearchCV` does."""
    scorers = {}
    for label, one in split_scoring(scoring).items():
        # Without a scorer, each estimator's own ``score`` has a say in what it is given.
        for name in estimators if one is None else [min(estimators)]:
            scorers[_scorer_prefix(label) + name] = check_scoring(estimators[name], one)
    splitter = GroupKFold() if cv is None or isinstance(cv, Integral) else cv
    return (
        MetadataRouter(owner=type(owner).__name__)
        .add(
            method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            **{f"estimator {name}": estimator for name, estimator in estimators.items()},
        )
        .add(splitter=splitter, method_mapping=MethodMapping().add(caller="fit", callee="split"))
        .add(
            method_mapping=MethodMapping()
            .add(caller="fit", callee="score")
            .add(caller="score", callee="score"),
            **scorers,
        )
    )


def _score_params(routed: Mapping[str, Any], label: str | None) -> dict[str, Any]:
    """All that any scorer requested: candidates can be compared only if they are scored alike."""
    params: dict[str, Any] = {}
    for key in filter(lambda key: key.startswith(_scorer_prefix(label)), routed):
        for name, value in routed[key]["score"].items():
            if params.setdefault(name, value) is not value:
                raise ValueError(
                    f"The estimators request different metadata as the {name} of their score. "
                    "Pass a scorer as `scoring`, and call set_score_request on that."
                )
    return params


def route_score_params(owner: Any, params: dict[str, Any], label: str | None) -> dict[str, Any]:
    """The metadata that ``owner.score`` hands to one of the scorers in its ``scoring``."""
    if params and get_config()["enable_metadata_routing"]:
        return _score_params(process_routing(owner, "score", **params), label)
    return params


def _weigh_final_step(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Without routing, a pipeline takes weights only under the name of a step."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return {prefix + key if key == "sample_weight" else key: params[key] for key in params}


def make_dataset(
    owner: Any,
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    params: dict[str, Any],
    own_params: Mapping[str, dict[str, Any]],
) -> Dataset:
    """Check that everything has one entry a row, and route the metadata of ``owner.fit``.

    ``own_params`` go straight to the ``fit`` of the estimator under whose name they are.
    """
    X, y = indexable(X, y)
    X, y = (np.asarray(a) if a is not None and _length(a) is None else a for a in (X, y))
    n_rows = _length(X)
    if n_rows is None:
        raise ValueError(f"X must have one entry a row, got {X!r}.")
    params = {name: value for name, value in params.items() if value is not None}
    for name in params.keys() & {"groups", "sample_weight"}:
        dtype = None if name == "groups" else float
        params[name] = check_array(params[name], ensure_2d=False, dtype=dtype, input_name=name)
        if len(params[name]) != n_rows:
            raise ValueError(f"{name} has {len(params[name]):,} entries for {n_rows:,} rows.")

    is_routed = get_config()["enable_metadata_routing"]
    if params and is_routed:
        router = build_router(owner, estimators, owner.scoring, owner.cv)
        routed = process_routing(router, "fit", **params)
        fit_params = {
            name: {**routed[f"estimator {name}"]["fit"], **own_params.get(name, {})}
            for name in estimators
        }
        by_metric = {label: _score_params(routed, label) for label in split_scoring(owner.scoring)}
        score_params, split_params = by_metric.pop(None, {}), dict(routed["splitter"]["split"])
        return Dataset(X, y, n_rows, fit_params, score_params, split_params, by_metric)
    split_params = {"groups": params.pop("groups")} if "groups" in params else {}
    score_params = {name: params[name] for name in params.keys() & {"sample_weight"}}
    fit_params = {name: params | own_params.get(name, {}) for name in estimators}
    if not is_routed:
        fit_params = {n: _weigh_final_step(one, fit_params[n]) for n, one in estimators.items()}
    return Dataset(X, y, n_rows, fit_params, score_params, split_params)
