"""What the reproductions of Cortes et al. (1993) share."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.base import clone

from sklearn_lcx import PowerLaw, PowerLawLearningCurve, fit_power_law

PICTURES = Path(__file__).parent.parent / "doc" / "images"
N_TRAIN = 60_000
# Shuffled, since the order of the images is not time.
OFFICIAL_SPLIT = [(np.random.default_rng(0).permutation(N_TRAIN), np.arange(N_TRAIN, 70_000))]


def measure_laws(
    model: object, X: np.ndarray, y: np.ndarray, **options: object
) -> dict[str, PowerLaw]:
    """One set of measurements on MNIST's official split, fitted by both methods."""
    curve = PowerLawLearningCurve(model, cv=OFFICIAL_SPLIT, random_state=0, n_jobs=-1, **options)
    curve.fit(X, y)
    scores = (curve.train_sizes_, curve.train_scores_, curve.test_scores_)
    paper = fit_power_law(*scores, n_test=curve.law_.observed.n_test, method="cortes")
    return {"prior": curve.law_, "cortes": paper}


def full_error(model: object, X: np.ndarray, y: np.ndarray) -> float:
    """The test error after training on all 60,000 images."""
    return 1 - clone(model).fit(X[:N_TRAIN], y[:N_TRAIN]).score(X[N_TRAIN:], y[N_TRAIN:])


def report(name: str, laws: dict[str, PowerLaw], measured: float) -> None:
    for method, law in laws.items():
        low, high = law.predict_interval(N_TRAIN)
        print(
            f"{name}, {method}: forecast {law.predict_error(N_TRAIN):.2%} ({low:.2%} to "
            f"{high:.2%}), measured {measured:.2%}, a {law.asymptote:.2%}, alpha {law.exponent:.2f}"
        )


def draw(law: PowerLaw, measured: float, ax: object, title: str) -> None:
    law.plot(ax=ax, max_size=N_TRAIN)
    ax.plot(N_TRAIN, measured, "k*", markersize=11)
    ax.set_title(f"{title} (star: measured)")


def reproduce(figure: int, model: object, X: np.ndarray, y: np.ndarray, **options: object) -> None:
    """Forecast one model's error, check it, and draw the curve beside the paper's two lines."""
    laws, measured = measure_laws(model, X, y, **options), full_error(model, X, y)
    report(f"Figure {figure}", laws, measured)
    _, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    draw(laws["prior"], measured, left, "Default method")
    laws["cortes"].plot(ax=right, kind="loglog", max_size=N_TRAIN)
    right.set_title("The paper's method")
    plt.savefig(PICTURES / f"figure{figure}.png", dpi=80)
