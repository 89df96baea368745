"""Record what the usual models do on real tables, at doubling sizes, row by row.

One file a table; a file that exists is kept. All of them take about 45 minutes of one core.
`recordings.py` describes and loads the files.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from recorded import OUTPUT
from scipy.stats import rankdata
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from tables import TABLES, load_table
from threadpoolctl import threadpool_limits

RECORDINGS = OUTPUT / "recordings"
MAX_ROWS, MAX_TEST_ROWS, TRAIN_ROWS_SCORED, SMALLEST = 32_000, 4000, 1000, 100
MAX_CLASSES_FOR_GRID = 9  # LightGBM grows a tree for each class
LIGHTGBM_FIXED = {"reg_lambda": 0.1, "n_jobs": 1, "verbose": -1}
LIGHTGBM_SETTINGS = [
    {"num_leaves": leaves, "min_child_samples": rows, "learning_rate": rate}
    for leaves, rows, rate in [
        (4, 5, 0.05), (4, 20, 0.3), (8, 5, 0.1), (8, 100, 0.1), (16, 20, 0.03), (16, 50, 0.2),
        (32, 5, 0.05), (32, 200, 0.2), (64, 20, 0.1), (128, 5, 0.1), (128, 50, 0.05),
        (255, 20, 0.2),
    ]
]  # fmt: skip


def scaled(model: BaseEstimator) -> BaseEstimator:
    return make_pipeline(StandardScaler(), model)


def candidates(n_classes: int) -> dict[str, BaseEstimator]:
    """A portfolio of unlike models, then a grid of one model. No classes means regression."""
    if n_classes:
        models = {
            "linear": scaled(linear_model.LogisticRegression(max_iter=300)),
            "lda": discriminant_analysis.LinearDiscriminantAnalysis("lsqr", shrinkage=1e-4),
            "bayes": naive_bayes.GaussianNB(),
            "neighbours": scaled(neighbors.KNeighborsClassifier()),
            "tree": tree.DecisionTreeClassifier(),
            "forest": ensemble.RandomForestClassifier(),
            "extra_trees": ensemble.ExtraTreesClassifier(),
            "boosting": ensemble.HistGradientBoostingClassifier(),
            "svm": scaled(svm.SVC()),
            "mlp": scaled(MLPClassifier(max_iter=100)),
        }
    else:
        models = {
            "linear": scaled(linear_model.Ridge()),
            "splines": make_pipeline(SplineTransformer(), linear_model.Ridge()),
            "neighbours": scaled(neighbors.KNeighborsRegressor()),
            "tree": tree.DecisionTreeRegressor(min_samples_leaf=5),
            "forest": ensemble.RandomForestRegressor(max_features=1 / 3),
            "extra_trees": ensemble.ExtraTreesRegressor(50),
            "boosting": ensemble.HistGradientBoostingRegressor(),
        }
        for name, model in {"svm": svm.SVR(), "mlp": MLPRegressor(max_iter=100)}.items():
            models[name] = TransformedTargetRegressor(scaled(model), transformer=StandardScaler())
    lightgbm = LGBMClassifier if n_classes else LGBMRegressor
    for setting in LIGHTGBM_SETTINGS if n_classes <= MAX_CLASSES_FOR_GRID else ():
        name = "_".join(["lightgbm", *map(str, setting.values())])
        models[name] = lightgbm(**setting, **LIGHTGBM_FIXED)
    return models


def predict(model: BaseEstimator, X: np.ndarray, n_classes: int) -> tuple:
    """Predictions, and probabilities where the model has them."""
    if not (n_classes and hasattr(model, "predict_proba")):
        return model.predict(X), None
    proba = np.zeros((len(X), n_classes))
    proba[:, model.classes_] = np.nan_to_num(model.predict_proba(X))
    return proba.argmax(axis=1), proba


def errors(y: np.ndarray, predicted: np.ndarray, proba: np.ndarray | None, n_classes: int) -> dict:
    """Each scorer's shortfall from its perfect score."""
    if not n_classes:
        miss = predicted - y
        return {
            "neg_mean_squared_error": np.mean(miss**2),
            "neg_mean_absolute_error": np.mean(abs(miss)),
        }
    hits, true, said = (
        np.bincount(a, minlength=n_classes) for a in (y[y == predicted], y, predicted)
    )
    found = {
        "accuracy": np.mean(y != predicted),
        "balanced_accuracy": 1 - np.mean(hits[true > 0] / true[true > 0]),
        "f1_macro": 1 - np.mean(2 * hits[true + said > 0] / (true + said)[true + said > 0]),
    }
    if proba is not None:
        found["neg_log_loss"] = -np.log(proba[np.arange(len(y)), y].clip(2e-16)).mean()
    if proba is not None and n_classes == 2 and true.all():
        found["roc_auc"] = 1 - (rankdata(proba[:, 1])[y == 1].mean() - (true[1] + 1) / 2) / true[0]
    return found


def timed(call: Callable, *arguments: object) -> tuple:
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def subsamples(n_rows: int, most_repeats: int) -> Iterator[tuple[int, slice]]:
    """Each repeat's number and rows, at doubling sizes. Dear sizes get fewer repeats."""
    for share in (2**k for k in reversed(range(10)) if n_rows // 2**k >= SMALLEST):
        for repeat in range(min({1: 1, 2: 2, 4: 2, 8: 3}.get(share, 5), most_repeats)):
            start = n_rows * repeat // min(share, 5)  # no two repeats share a row
            yield repeat, slice(start, start + n_rows // share)


def measure(model: BaseEstimator, train: tuple, test: tuple, n_classes: int) -> tuple:
    """One fit's seconds and errors, and its predictions for the test rows."""
    (X, y), (X_test, y_test) = train, test
    _, fit_seconds = timed(model.fit, X, y)
    on_test, test_seconds = timed(predict, model, X_test, n_classes)
    _, call_seconds = timed(predict, model, X_test[:2], n_classes)
    on_train = predict(model, X[:TRAIN_ROWS_SCORED], n_classes)
    found = {
        "fit_seconds": fit_seconds,
        "call_seconds": call_seconds,
        "row_seconds": max(test_seconds - call_seconds, 0) / len(y_test),
    }
    sides = {"train": (y[:TRAIN_ROWS_SCORED], *on_train), "test": (y_test, *on_test)}
    for side, outcome in sides.items():
        found |= {f"{side}_{name}": error for name, error in errors(*outcome, n_classes).items()}
    return found, on_test[0]


def pack(fits: pd.DataFrame, predictions: np.ndarray, n_classes: int) -> dict:
    """Small integers, with a test row's predictions side by side, compress well."""
    stored = {"fits": fits.to_csv(index=False, float_format="%.6g").encode()}
    if n_classes:
        return stored | {"codes": np.ascontiguousarray(predictions.T, np.int8)}
    step = fits.test_neg_mean_squared_error.min() ** 0.5 / 4
    centre = np.median(predictions, axis=0)
    codes = ((predictions - centre) / step).round().clip(-30_000, 30_000).T
    return stored | {"codes": np.ascontiguousarray(codes, np.int16), "step": step, "centre": centre}


def record(X: np.ndarray, y: np.ndarray, n_classes: int, models: dict) -> dict:
    n_test = min(MAX_TEST_ROWS, len(y) // 4)
    test, X, y = (X[:n_test], y[:n_test]), X[n_test:][:MAX_ROWS], y[n_test:][:MAX_ROWS]
    fits, predictions = [], []
    for name, model in models.items():
        seeds = [key for key in model.get_params() if key.endswith("random_state")]
        for repeat, rows in subsamples(len(y), 3 if name.startswith("lightgbm") else 5):
            fresh = clone(model).set_params(**dict.fromkeys(seeds, repeat))
            try:
                found, predicted = measure(fresh, (X[rows], y[rows]), test, n_classes)
            except ValueError:  # a subsample of one class
                continue
            fits.append({"model": name, "size": len(y[rows]), "repeat": repeat} | found)
            predictions.append(predicted)
    return pack(pd.DataFrame(fits), np.array(predictions), n_classes) | {"y": test[1]}


def save(path: Path, *problem: object) -> None:
    """Record a problem, given as to `record`, in a file."""
    # One thread, as idle ones would spin and count towards the CPU seconds.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        stored, seconds = timed(record, *problem)
    partial = path.with_suffix(".partial.npz")  # an interrupted write must not pass for done
    np.savez_compressed(partial, **stored)
    partial.replace(path)
    print(f"{path.stem}: {seconds:.0f} s, {path.stat().st_size / 1e6:.1f} MB", flush=True)


def record_missing(
    names: Iterable[str], tables: Path | None = None, output: Path = RECORDINGS
) -> list[Path]:
    """The named tables' recordings, made now where there is none yet."""
    output.mkdir(parents=True, exist_ok=True)
    paths = [output / f"{name}.npz" for name in names]
    for path in (path for path in paths if not path.exists()):
        X, y = load_table(path.stem, tables)
        n_classes = y.max() + 1 if y.dtype.kind == "i" else 0
        save(path, X, y, n_classes, candidates(n_classes))
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tables to record; default: all in tables.csv")
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    parser.add_argument("--output", type=Path, default=RECORDINGS, help="folder to record into")
    options = parser.parse_args()
    if unknown := sorted(set(options.names) - set(TABLES.index)):
        parser.error(f"not in tables.csv: {', '.join(unknown)}")
    record_missing(options.names or TABLES.index, options.tables, options.output)


if __name__ == "__main__":
    main()
