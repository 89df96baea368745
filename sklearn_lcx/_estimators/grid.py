"""Named estimators: checked, and expanded over a parameter grid."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from .._measure.dataset import check_estimator_instance


class Setting(NamedTuple):
    """An estimator, and the settings from the grid that it was given."""

    estimator: Any
    params: dict[str, Any]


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


def expand(named: dict[str, Any], param_grid: Any) -> dict[str, Setting]:
    """One candidate for each setting of each estimator's own part of the grid."""
    grids = [param_grid or {}] if isinstance(param_grid, Mapping | None) else param_grid
    if not (isinstance(grids, list | tuple) and all(isinstance(g, Mapping) for g in grids)):
        raise ValueError(f"param_grid must be a dict or a list of dicts, got {param_grid!r}.")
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
        for params in ParameterGrid(own or {}):
            settings = {key.removeprefix(f"{name}__"): value for key, value in params.items()}
            listed = ", ".join(f"{key}={_show(value)}" for key, value in settings.items())
            label = f"{name}({listed})" if settings else name
            while label in candidates:  # distinct values can print alike
                label += "'"
            configured = clone(estimator).set_params(**clone(settings, safe=False))
            candidates[label] = Setting(configured, params)
    return candidates


def _show(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return getattr(value, "__name__", None) or " ".join(str(value).split())
