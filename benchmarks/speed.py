"""What measuring costs: beside learning_curve, on two workers, in memory, and in bookkeeping."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from live_data import data_parser, load
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve


def seconds(function: Callable, *args: object, **options: object) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def at_defaults(X: np.ndarray, y: np.ndarray) -> None:
    theirs = seconds(learning_curve, SVC(), X, y)
    ours = seconds(PowerLawLearningCurve(SVC(), random_state=0).fit, X, y)
    parallel = PowerLawLearningCurve(SVC(), random_state=0, n_jobs=2).fit(X, y)  # warms the workers
    both = seconds(parallel.fit, X, y)
    print(f"SVC on letter: learning_curve {theirs:.1f} s, ours {ours:.1f} s ({ours / theirs:.3f}x)")
    small = PowerLawLearningCurve(SVC(), train_sizes=parallel.train_sizes_[:-1], random_state=0)
    print(f"without the size that a vague curve adds: {seconds(small.fit, X, y) / theirs:.3f}x")
    print(f"two workers: {both:.1f} s ({ours / both:.2f}x as fast)")


def on_the_same_cells(X: np.ndarray, y: np.ndarray) -> None:
    """Cells so small that both sides score every row."""
    options = {
        "train_sizes": [250, 500, 1000],
        "cv": ShuffleSplit(5, test_size=2000, random_state=0),
    }
    for model in (SVC(), DecisionTreeClassifier(), GaussianNB()):
        curve = PowerLawLearningCurve(model, reference=None, random_state=0, **options)
        pairs = [
            (seconds(curve.fit, X, y), seconds(learning_curve, model, X, y, **options))
            for _ in range(3)
        ]
        ours, theirs = np.min(pairs, axis=0)
        print(f"same cells, {model}: {ours:.3f} s against {theirs:.3f} s ({ours / theirs:.2f}x)")


def peak_memory() -> None:
    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in kB

    libraries = peak()
    X = np.random.default_rng(0).standard_normal((1_000_000, 50))
    elapsed = seconds(
        PowerLawLearningCurve(LogisticRegression()).fit, X, X[:, 0] > X[:, 1] * X[:, 2]
    )
    print(
        f"1,000,000 x 50: {elapsed:.1f} s; peak memory {(peak() - libraries) / X.nbytes:.2f}x the "
        f"data, or {peak() / X.nbytes:.2f}x with Python and its libraries"
    )


def bookkeeping(X: np.ndarray, y: np.ndarray) -> None:
    for n_candidates in (10, 100, 1000):
        grid = {"tree__min_impurity_decrease": np.geomspace(1e-5, 1e-1, n_candidates)}
        named = [("tree", DecisionTreeClassifier())]
        selector = ClassifierSelector(named, param_grid=grid, refit=False, random_state=0).fit(X, y)
        total, training = selector.seconds_, selector.results_["seconds"].sum()
        print(f"{n_candidates} trees: {total:.1f} s, of which bookkeeping {total - training:.2f} s")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--memory-only", action="store_true")
    options = parser.parse_args()
    if options.memory_only:
        return peak_memory()
    subprocess.run([sys.executable, __file__, "--memory-only"], check=True)
    for benchmark in (on_the_same_cells, bookkeeping, at_defaults):
        benchmark(*load("letter", options.data))


if __name__ == "__main__":
    main()
