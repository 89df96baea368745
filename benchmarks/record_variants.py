"""Record more problems from the same tables, by predicting other columns. It takes 15 minutes.

The prior gains more from another problem than from another model, so each gets only a few.
"""

import argparse
import zlib
from itertools import product
from pathlib import Path

import numpy as np
from record import candidates, save
from recorded import OUTPUT
from tables import TABLES, load_table

VARIANTS = OUTPUT / "variants"
N_VARIANTS, N_MODELS, MAX_ROWS, MAX_COLUMNS = 4, 4, 20_000, 16
SLOW = {"svm", "mlp"}  # a problem that has one of these gets half of the rows


def make_variant(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple:
    """Another column as the target, and the number of its classes; 0 for regression."""
    table = np.column_stack([X, y])
    is_varied = [np.unique(one, return_counts=True)[1].max() < 0.95 * len(y) for one in table.T]
    target = rng.choice(np.flatnonzero(is_varied[:-1]))
    X, y = np.delete(table, target, axis=1), table[:, target]
    X = X[:, rng.permutation(X.shape[1])[:MAX_COLUMNS]]
    if len(np.unique(y)) > 8:
        if rng.random() < 0.5:
            return X, y, 0
        y = np.digitize(y, np.quantile(y, np.sort(rng.uniform(0.1, 0.9, rng.choice([1, 1, 2, 4])))))
    classes, codes = np.unique(y, return_inverse=True)
    return (X, codes, len(classes)) if len(classes) > 1 else (X, table[:, target], 0)


def some_models(n_classes: int, rng: np.random.Generator) -> dict:
    """A few of the usual models, with smaller forests. At most one is LightGBM."""
    models = candidates(n_classes)
    grid = [name for name in models if name.startswith("lightgbm")]
    names = [name for name in models if name not in grid] + [rng.choice(grid)]
    for name in ("forest", "extra_trees"):
        models[name].set_params(n_estimators=30)
    return {str(name): models[name] for name in rng.choice(names, N_MODELS, replace=False)}


def record_missing(tables: Path | None) -> list[Path]:
    """The recordings, made now where there is none yet."""
    VARIANTS.mkdir(parents=True, exist_ok=True)
    paths = [VARIANTS / f"{name}-{k}.npz" for k, name in product(range(N_VARIANTS), TABLES.index)]
    for path in (path for path in paths if not path.exists()):
        rng = np.random.default_rng(zlib.crc32(path.stem.encode()))
        X, y, n_classes = make_variant(*load_table(path.stem.partition("-")[0], tables), rng)
        models = some_models(n_classes, rng)
        n_rows = MAX_ROWS // 2 if SLOW & models.keys() else MAX_ROWS
        save(path, X[:n_rows], y[:n_rows], n_classes, models)
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    record_missing(parser.parse_args().tables)
