"""Load what release 0.1.0 pickled: instances of its private classes, under their old paths."""

import sys
from collections import namedtuple
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

# The old modules, and the classes of theirs that a pickle can name.
_PUBLIC = {
    "_curve": ["PowerLawLearningCurve"],
    "_diagnosis": ["Diagnosis"],
    "_law": ["Interval", "PowerLaw"],
    "_plot_curve": ["PowerLawDisplay"],
    "_plot_race": ["RaceDisplay"],
    "_required_size": ["RequiredSize"],
    "_selector": ["ClassifierSelector", "RegressorSelector"],
}
_OBJECTS = {
    "_course": "Course",
    "_measurement": "Measurement",
    "_metric": "Metric",
    "_observed": "ObservedCurve",
    "_race": "Race",
    "_runner": "Runner",
    "_scoring": "Scoring",
}
_TUPLES = {
    "_fit_time": ("FitTime", "size overhead work exponent"),
    "_least_squares": ("Law", "asymptote excess exponent"),
    "_measurement": ("Cell", "name size repeat n_test"),
    "_runner": ("Outlook", "ranked hoped drift"),
    "_spread": ("Spread", "near below above rate behind test_set"),
}


class _Record:
    """Stands in for an old private class: it has the attributes, and does nothing."""

    metric_of = None  # a Race holds this method of its Scoring, which pickle looks up by name


def restore_old_paths(package: str) -> None:
    """Let pickle find the old classes. It looks for modules in ``sys.modules`` first."""

    def add(module: str, cls: type) -> None:
        path = f"{package}.{module}"
        # ``_race`` is there already: it is now a folder.
        setattr(sys.modules.setdefault(path, ModuleType(path)), cls.__name__, cls)
        if issubclass(cls, _Record):
            cls.__module__ = path

    for module, names in _PUBLIC.items():
        for name in names:
            add(module, getattr(sys.modules[package], name))
    for module, name in _OBJECTS.items():
        add(module, type(name, (_Record,), {}))
    for module, (name, fields) in _TUPLES.items():
        add(module, type(name, (namedtuple(name, fields), _Record), {}))


def _plain(value: Any) -> Any:
    if not isinstance(value, _Record):
        return value
    fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
    return {name: _plain(field) for name, field in fields.items()}


def _outcome(race: Any) -> dict[str, Any]:
    """An old race had no model of pairs, so its candidates are compared by their own laws."""
    octaves = np.arange(0, 40, 0.25)  # from one row on
    table = []
    for runner in race.runners.values():
        law, spread, ahead = runner._law, runner.spread, octaves - np.log2(runner.size)
        error = law.asymptote + law.excess * 2 ** (-law.exponent * ahead)
        progress = 1 - np.exp(-spread.rate * ahead.clip(0))
        scales = (spread.near + side * progress for side in (spread.below, spread.above))
        table.append([np.log(error.clip(0) + runner.curve.resolution), *scales])
    zeros = np.zeros(len(table))
    posterior = {"n_rows": race.course.n_rows, "sizes": zeros + 1, "octaves": octaves}
    notes = {
        name: {
            "n_fits": len(measured),
            "seconds": float(sum(one.fit_time + one.score_time for one in measured)),
            "failures": [one.failure for one in measured if one.failure],
            "unsettled": name in race.unsettled,
        }
        for name, measured in race.measurements.items()
    }
    return {
        "target": race.target,
        "relative_tol": 0.0,
        "posterior": posterior | {"table": np.stack(table, axis=1), "is_exact": zeros > 0},
        "penalty": zeros,
        "notes": notes,
    }


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a public object of 0.1.0, in the present format."""
    race = state.pop("_race", None)
    state = {name: _plain(value) for name, value in state.items()}
    if race is not None:
        state["_outcome"] = _outcome(race)
    if "probability_reachable" in state:
        state |= {
            "chances": {},
            "_metric": {"name": "neg_error", "perfect_score": 0, "kind": "other"},
        }
    if "estimators" in state:  # a selector
        state |= {"n_iter": None, "error_score": np.nan}
    if "laws" in state:  # the display of a race
        state["labels"] = None
    if "law" in state:  # the display of a curve
        state["name"] = None
    if "estimator" in state:  # a curve
        state["reference"] = "auto"
    if "law_" in state:
        law, rows = state["law_"], state["n_samples_"]
        observed = replace(law.observed, baseline_error=state["baseline_error_"], n_rows=rows)
        state["law_"] = replace(law, observed=observed)
        state["laws_"] = {"score": state["law_"]}
    if "_scoring" in state:
        state["_scorer"] = scorer = state.pop("_scoring")
        scorer["scoring"] = scorer.pop("scorer")
    return state
