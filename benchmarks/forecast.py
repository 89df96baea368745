"""Forecasts on recorded curves, each with a prior that has not seen its data set's family.

A task shows five repeats at four or five doubling sizes, up to 1/4, 1/16 or 1/64 of the rows.
"""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from networks import without_fold
from recorded import N_FOLDS, SCORING, Curve, lcdb_parser, load_curves

from sklearn_lcx import PowerLaw, fit_power_law

SHOWN_REPEATS = [0, 6, 12, 18, 24]


def weighted_power_law(sizes: np.ndarray, errors: np.ndarray, target: float) -> float:
    """The best classical fit: a + b / n**alpha with a, b >= 0, weighted by n."""
    weight, alpha = sizes / sizes.sum(), np.geomspace(0.02, 3, 120)
    x = (sizes / sizes[-1]) ** -alpha[:, None]
    centred = x - (x @ weight)[:, None]
    b = np.maximum((centred * errors) @ weight / (centred**2 @ weight), 0)
    a = errors @ weight - b * (x @ weight)
    b = np.where(a < 0, (x * errors) @ weight / (x**2 @ weight), b)
    a = np.maximum(a, 0)
    best = np.argmin((a[:, None] + b[:, None] * x - errors) ** 2 @ weight)
    return a[best] + b[best] * (target / sizes[-1]) ** -alpha[best]


def judge(law: PowerLaw, errors: np.ndarray, target: float, truth: float) -> dict:
    """The misses of a law and of two rivals that get its mean errors, and its 90% interval."""
    low, high = law.predict_interval(target)
    return {
        "lcx": abs(law.predict_error(target) - truth),
        "classical": abs(weighted_power_law(law.observed.sizes, errors, target) - truth),
        "last value": abs(errors[-1] - truth),
        "coverage": low <= truth <= high,
        "width": high - low,
    }


def shown_rows(curve: Curve, top: float, tolerance: float) -> np.ndarray | None:
    distance = abs(np.log(curve.sizes / (top / 2.0 ** np.arange(4, -1, -1))[:, None]))
    rows = distance.argmin(axis=1)[distance.min(axis=1) < tolerance]
    is_whole = np.isfinite(curve.valid[rows][:, SHOWN_REPEATS]).all()
    return rows if len(rows) >= 4 and is_whole else None


def fit(curve: Curve, rows: np.ndarray, **options: object) -> PowerLaw:
    perfect = 0 if curve.scoring == "neg_log_loss" else 1
    cells = np.ix_(rows, SHOWN_REPEATS)
    scores = curve.sizes[rows], perfect - curve.train[cells], perfect - curve.valid[cells]
    options |= {"scoring": curve.scoring, "n_test": curve.n_test, "fit_times": curve.seconds[cells]}
    try:
        return fit_power_law(*scores, **options)
    except ValueError:  # a few AUCs fall steadily below a half, and look like errors
        return fit_power_law(*scores, **options, perfect_score=perfect)


def holds_required_size(law: PowerLaw, curve: Curve) -> Iterator[bool]:
    """Each larger size that sets a record is the true size needed for its error."""
    errors = curve.mean_error
    for k in np.flatnonzero(curve.sizes > law.observed.sizes[-1]):
        if errors[k] < errors[:k].min():
            need = law.required_size(errors[k])
            yield need.low <= curve.sizes[k] <= need.high


def error_tasks(curve: Curve) -> Iterator[dict]:
    target, truth = curve.sizes[-1], curve.mean_error[-1]
    if target < 2000 or np.isfinite(curve.valid[-1]).sum() < 10:
        return
    for horizon in (4, 16, 64):
        top = curve.sizes[curve.sizes <= target / horizon].max(initial=0)
        if top < 256 or (rows := shown_rows(curve, top, 0.06)) is None:
            continue
        start = time.perf_counter()
        law = fit(curve, rows)
        row = {"ms": 1000 * (time.perf_counter() - start), "horizon": horizon}
        errors = curve.valid[np.ix_(rows, SHOWN_REPEATS)].mean(axis=1)
        paper = judge(fit(curve, rows, method="cortes"), errors, target, truth)
        row |= {"cortes": paper["lcx"], "cortes coverage": paper["coverage"]}
        held = list(holds_required_size(law, curve)) if curve.scoring == "accuracy" else []
        yield judge(law, errors, target, truth) | row | {"held": held}


def time_tasks(curve: Curve) -> Iterator[bool]:
    """Whether each fit of over a second is forecast within 2x, from 1/16 of its rows."""
    for size, seconds in zip(curve.sizes, np.nanmean(curve.seconds, axis=1), strict=True):
        if seconds > 1 and (rows := shown_rows(curve, size / 16, 0.18)) is not None:
            yield 0.5 <= fit(curve, rows).predict_fit_time(size) / seconds <= 2


def main() -> None:
    folder = lcdb_parser(__doc__).parse_args().lcdb
    for metric in SCORING:
        curves, rows, timings = load_curves(folder, metric), [], []
        for fold in range(N_FOLDS):
            with without_fold(fold, "prior"):
                for curve in (curve for curve in curves if curve.fold == fold):
                    rows += error_tasks(curve)
                    timings += time_tasks(curve) if metric == "accuracy" else []
        table = pd.DataFrame(rows)
        held = [one for task in table.pop("held") for one in task]
        summary = table.groupby("horizon").mean()
        summary.loc["all"] = table.mean()
        summary["lcx / classical"] = summary.lcx / summary.classical
        print(f"\n{metric}: {len(table)} tasks", summary.round(4).to_string(), sep="\n")
        if metric == "accuracy":
            print(f"required_size's interval holds {np.mean(held):.1%} of {len(held)} true sizes")
            print(f"fit time within 2x: {np.mean(timings):.1%} of {len(timings)}")


if __name__ == "__main__":
    main()
