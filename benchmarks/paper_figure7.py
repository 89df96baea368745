"""Figure 7: the exponent against the asymptote as weight decay varies, on three tasks."""

import matplotlib.pyplot as plt
import numpy as np
from live_data import data_parser, load_digit_images
from paper import N_TRAIN, PICTURES, full_error, measure_laws
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier

# With more decay the two errors meet within their noise, and leave no exponent to measure.
DECAYS = [1e-5, 1e-3, 3e-3, 1e-2, 3e-2]


class DecayedLeastSquares(ClassifierMixin, BaseEstimator):
    """The penalty is per row, so that it does not fade as the rows grow."""

    def __init__(self, decay: float) -> None:
        self.decay = decay

    def fit(self, X: np.ndarray, y: np.ndarray) -> "DecayedLeastSquares":
        self.model_ = RidgeClassifier(self.decay * len(X)).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X)


def main() -> None:
    X, digit = load_digit_images(data_parser(__doc__).parse_args().data, 16)
    X = X.astype(float)
    tasks = {"0-4 against 5-9": digit >= 5, "odd against even": digit % 2, "ten digits": digit}
    _, ax = plt.subplots(figsize=(7, 4), layout="constrained")
    for task, y in tasks.items():
        points, misses = [], []
        for model in map(DecayedLeastSquares, DECAYS):
            laws = measure_laws(model, X, y, train_sizes=[320, 640, 1280, 2560], n_repeats=10)
            measured = full_error(model, X, y)
            points.append((laws["cortes"].asymptote, laws["cortes"].exponent))
            misses.append([abs(law.predict_error(N_TRAIN) - measured) for law in laws.values()])
        ax.plot(*np.transpose(points), "o-", label=task)
        ax.plot(*points[-1], "k*", markersize=12)
        prior, cortes = 100 * np.mean(misses, axis=0)
        print(f"{task}: mean miss {prior:.2f} points (prior), {cortes:.2f} (cortes); (a, alpha):")
        print(np.round(points, 3).tolist())
    ax.set(xlabel="asymptote a", ylabel="exponent alpha", title="Star: the most weight decay")
    ax.legend()
    plt.savefig(PICTURES / "figure7.png", dpi=80)


if __name__ == "__main__":
    main()
