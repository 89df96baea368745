"""Record curves for a rare class, one made from each large table. It takes about five minutes.

The rare class is a small one against the rest, a thinned one of two, or the highest targets.
"""

import argparse
import warnings
import zlib
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from record import scaled
from recorded import OUTPUT
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from tables import TABLES, load_table

RARE = OUTPUT / "rare"
FOLD_ROWS, MIN_ROWS, N_REPEATS = 400, 9000, 5
SCORINGS = ("roc_auc", "average_precision", "f1", "accuracy", "neg_log_loss")
MODELS = {
    "linear": scaled(LogisticRegression(max_iter=200)),
    "forest": RandomForestClassifier(50),
    "lightgbm": LGBMClassifier(n_jobs=1, verbose=-1),
}


def make_rare(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple:
    """A two-class problem in which about 1.5% to 10% of the rows are positive."""
    share = np.exp(rng.uniform(np.log(0.015), np.log(0.1)))
    if y.dtype.kind == "f":
        positive = y >= np.quantile(y, 1 - share)
    else:
        shares = np.bincount(y) / len(y)
        positive = y == np.where(shares > 0.015, abs(shares - share), np.inf).argmin()
    odds = share / (1 - share) * (~positive).sum() / positive.sum()
    kept = ~positive | (rng.random(len(y)) < odds)
    return X[kept], positive[kept]


def deal(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order of the rows in which the classes alternate evenly."""
    place = np.empty(len(y))
    for side in (y, ~y):
        place[side] = (rng.permutation(side.sum()) + 0.5) / side.sum()
    return place.argsort()


def errors(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """The error under each of SCORINGS, along the last axis."""
    positives, said = y.sum(axis=-1), proba > 0.5
    mean_rank = (rankdata(proba, axis=-1) * y).sum(axis=-1) / positives
    passed = rankdata(-proba, "max", axis=-1)
    found = rankdata(np.where(y, -proba, 1), "max", axis=-1)
    scores = [
        (mean_rank - (positives + 1) / 2) / (~y).sum(axis=-1),
        (y * found / passed).sum(axis=-1) / positives,
        2 * (y & said).sum(axis=-1) / (positives + said.sum(axis=-1)),
        (y == said).mean(axis=-1),
        1 + np.log(np.where(y, proba, 1 - proba).clip(2e-16)).mean(axis=-1),
    ]
    return 1 - np.array(scores)


def record(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Errors by (model, size, repeat, scorer), and on each fold of the test rows too."""
    n_folds = min(len(y) // 3 // FOLD_ROWS, 20)
    test, pool = np.split(deal(y, rng), [n_folds * FOLD_ROWS])
    sizes = (min(len(pool), 12_800) / 2 ** np.arange(7, -1, -1)).astype(int)
    sizes = sizes[sizes * y.mean() >= 1.5]
    shape = len(MODELS), len(sizes), N_REPEATS, len(SCORINGS)
    train, folds = np.full(shape, np.nan), np.full((*shape, n_folds), np.nan)
    for repeat in range(N_REPEATS):
        order = pool[deal(y[pool], rng)]
        for m, model in enumerate(MODELS.values()):
            for k in np.flatnonzero((sizes <= 4000) | (repeat < 2)):
                rows, fitted = order[: sizes[k]], clone(model)
                if "random_state" in fitted.get_params():
                    fitted.set_params(random_state=repeat)
                seen, new = rows[:2000], fitted.fit(X[rows], y[rows]).predict_proba(X[test])[:, 1]
                train[m, k, repeat] = errors(y[seen], fitted.predict_proba(X[seen])[:, 1])
                folds[m, k, repeat] = errors(*(a.reshape(n_folds, -1) for a in (y[test], new)))
    return {"sizes": sizes, "train": train, "folds": folds}


def record_missing(tables: Path | None) -> list[Path]:
    """The recordings, made now where there is none yet."""
    RARE.mkdir(parents=True, exist_ok=True)
    for name in (name for name in TABLES.index if not (RARE / f"{name}.npz").exists()):
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        X, y = make_rare(*load_table(name, tables), rng)
        if len(y) >= MIN_ROWS:
            with warnings.catch_warnings(action="ignore"):
                np.savez_compressed(RARE / f"{name}.npz", **record(X, y, rng))
    return sorted(RARE.glob("*.npz"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    record_missing(parser.parse_args().tables)
