"""Seconds for every public call, on 200 rows and on 1,000,000, dense and sparse."""

import pickle
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB
from speed import seconds

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, PowerLawSearchCV, fit_power_law


def calls(X: object, y: np.ndarray) -> dict[str, Callable]:
    curve = PowerLawLearningCurve(LogisticRegression(), random_state=0)
    named = {"logistic": LogisticRegression(), "ridge": RidgeClassifier(), "nb": BernoulliNB()}
    selector = ClassifierSelector(named, random_state=0)
    metrics = ["accuracy", "roc_auc", "neg_log_loss"]
    several = PowerLawLearningCurve(LogisticRegression(), scoring=metrics, random_state=0)
    search = PowerLawSearchCV(LogisticRegression(), {"C": [0.001, 0.1, 10]}, random_state=0)
    drawn = clone(search).set_params(param_grid={"C": loguniform(1e-4, 10)}, n_iter=20)
    drawn.set_params(scoring=metrics, refit="roc_auc", return_train_score=True)
    return {
        "one plain fit": lambda: LogisticRegression().fit(X, y),
        "curve.fit": lambda: curve.fit(X, y),
        "curve.fit, 3 metrics": lambda: several.fit(X, y),
        "fit_power_law": lambda: fit_power_law(
            curve.train_sizes_, curve.train_scores_, curve.test_scores_
        ),
        "predict_*": lambda: (curve.predict_interval(1e7), curve.predict_fit_time(1e7)),
        "predict_gain": lambda: str(curve.predict_gain(1e7)),
        "required_size": lambda: str(curve.required_size(target_score=0.9)),
        "diagnose": lambda: str(curve.diagnose()),
        "diagnosis.plot": lambda: curve.diagnose().plot().figure_.canvas.draw(),
        "curve.plot": lambda: curve.plot(kind="score", gain_at=1e7).figure_.canvas.draw(),
        "search.fit": lambda: search.fit(X, y),
        "search.fit, 20 draws, 3 metrics": lambda: drawn.fit(X, y),
        "search.plot": lambda: drawn.plot().figure_.canvas.draw(),
        "selector.fit": lambda: selector.fit(X, y),
        "predict": lambda: selector.predict(X),
        "score": lambda: selector.score(X, y),
        "rank_at": lambda: selector.rank_at(1e7),
        "crossing_size": lambda: selector.crossing_size("logistic", "nb"),
        "selector.plot": lambda: selector.plot().figure_.canvas.draw(),
        "print, pickle": lambda: (str(selector), pickle.dumps(selector)),
    }


def main() -> None:
    plt.switch_backend("Agg")
    rng, table = np.random.default_rng(0), {}
    for n_rows in (200, 1_000_000):
        dense = rng.standard_normal((n_rows, 50))
        thin = sparse.random_array((n_rows, 1000), density=0.01, format="csr", rng=rng)
        for layout, X in {"dense": dense, "sparse": thin}.items():
            signal = X @ rng.standard_normal(X.shape[1])
            y = signal > signal.std() * rng.normal(scale=0.5, size=n_rows)
            timings = {name: seconds(call) for name, call in calls(X, y).items()}
            plt.close("all")
            table[f"{n_rows:,} {layout}"] = timings
    print(pd.DataFrame(table).round(4).to_string())


if __name__ == "__main__":
    main()
