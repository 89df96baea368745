"""Candidates: estimators that are checked, and expanded over a parameter grid."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils import check_scalar

from .._measure.dataset import check_estimator_instance

N_DRAWS = 10  # as in RandomizedSearchCV


class Setting(NamedTuple):
    """An estimator, the settings from the grid that it was given, and its name without them."""

    estimator: Any
    params: dict[str, Any]
    family: str


def check_named(estimators: Any, reserved: Collection[str]) -> dict[str, Any]:
    """The user's ``estimators`` as a dict."""
    pairs = list(estimators.items()) if isinstance(estimators, Mapping) else estimators
    if not (
        isinstance(pairs, list | tuple)
        and pairs
        and all(
            isinstance(p, list | tuple) and len(p) == 2 and isinstance(p[0], str) for p in pairs
        )
    ):
        raise ValueError(f"estimators must be a list of (name, estimator), got {estimators!r}.")
    counts = Counter(name for name, _ in pairs)
    for name, estimator in pairs:
        if counts[name] > 1:
            raise ValueError(f"estimators has the duplicate name {name!r}: names must be unique.")
        if "__" in name or name in reserved:
            raise ValueError(
                f"estimators cannot have the name {name!r}: it must not hold '__', or be the "
                "name of a parameter."
            )
        check_estimator_instance(estimator, f"estimators[{name!r}]")
    return dict(pairs)


def check_grids(param_grid: Any, parameter: str = "param_grid") -> list[Mapping]:
    """The user's grid or grids as a list."""
    grids = [param_grid or {}] if isinstance(param_grid, Mapping | None) else param_grid
    if not (isinstance(grids, list | tuple) and all(isinstance(g, Mapping) for g in grids)):
        raise ValueError(f"{parameter} must be a dict or a list of dicts, got {param_grid!r}.")
    return list(grids)


def has_distribution(grids: Sequence[Mapping]) -> bool:
    """Whether some values must be drawn."""
    return any(hasattr(values, "rvs") for grid in grids for values in grid.values())


def expand(
    estimator: Any,
    grids: Sequence[Mapping],
    n_iter: int | None,
    random_state: Any,
    family: str = "",
) -> dict[str, Setting]:
    """A candidate for each setting, in scikit-learn's order. The keys start with any ``family``."""
    check_scalar(1 if n_iter is None else n_iter, "n_iter", Integral, min_val=1)
    if has_distribution(grids):
        drawn = ParameterSampler(grids, n_iter or N_DRAWS, random_state=random_state)
    else:
        drawn = ParameterGrid(grids or {})
        if n_iter:
            drawn = ParameterSampler(
                drawn.param_grid, min(n_iter, len(drawn)), random_state=random_state
            )
    candidates: dict[str, Setting] = {}
    for params in drawn:
        settings = {key.removeprefix(f"{family}__"): value for key, value in params.items()}
        listed = ", ".join(f"{key}={_show(value)}" for key, value in settings.items())
        name = f"{family}({listed})" if family and listed else family or listed or "defaults"
        configured = clone(estimator).set_params(**clone(settings, safe=False))
        _add(candidates, name, Setting(configured, params, family))
    return candidates


def _add(candidates: dict[str, Setting], name: str, setting: Setting) -> None:
    while name in candidates:  # distinct values can print alike
        name += "'"
    candidates[name] = setting


def expand_named(
    named: dict[str, Any], param_grid: Any, n_iter: int | None, random_state: Any
) -> dict[str, Setting]:
    """The candidates of each estimator's own part of the grid."""
    grids = check_grids(param_grid)
    for key in (key for grid in grids for key in grid):
        name, _, parameter = str(key).partition("__")
        if name not in named or not parameter:
            raise ValueError(
                f"param_grid has the key {key!r}, but keys must be 'name__parameter', with a "
                f"name among {sorted(named)}."
            )

    candidates: dict[str, Setting] = {}
    for name, estimator in named.items():
        own = [{k: v for k, v in grid.items() if k.startswith(f"{name}__")} for grid in grids]
        own = [part for part, grid in zip(own, grids, strict=True) if part or not grid]
        for label, setting in expand(estimator, own, n_iter, random_state, name).items():
            _add(candidates, label, setting)
    return candidates


def _show(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return getattr(value, "__name__", None) or " ".join(str(value).split())
