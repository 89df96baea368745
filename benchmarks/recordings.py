"""Load what `record.py` wrote.

A recording has a row in `fits` for each (model, size, repeat), with its errors under several
scorers and its CPU seconds, and that fit's predictions for the same test rows. No two repeats
share a training row. Regression predictions are rounded to a quarter of the best model's RMSE.
"""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from record import record_missing
from recorded import FAMILY, N_FOLDS
from tables import TABLES


@dataclass(frozen=True)
class Recording:
    name: str
    fits: pd.DataFrame
    y: np.ndarray
    predictions: np.ndarray  # (fit, test row)

    @property
    def is_classification(self) -> bool:
        return self.y.dtype.kind == "i"

    @property
    def errors(self) -> np.ndarray:
        """Each fit's error rate, or its 1 - R²."""
        if self.is_classification:
            return (self.predictions != self.y).mean(axis=1)
        return ((self.predictions - self.y) ** 2).mean(axis=1) / self.y.var()

    @property
    def fold(self) -> int:
        return fold_of(self.name)


def fold_of(name: str) -> int:
    """For cross-validation by table, shared with any twin in the Learning Curve Database.

    The folds in `tables.csv` even out both tasks and keep relatives together: the General
    Social Survey's two tables, Breiman's two generators, and kin40k with kin8nm's family.
    """
    table = TABLES.loc[name.partition("-")[0]]  # a variant goes with its table
    return FAMILY[int(table.lcdb_family)] % N_FOLDS if table.lcdb_family else int(table.fold)


def load_recording(path: Path) -> Recording:
    stored = np.load(path)
    predictions = np.ascontiguousarray(stored["codes"].T)
    if "step" in stored:
        predictions = stored["centre"] + stored["step"] * predictions
    fits = pd.read_csv(io.BytesIO(stored["fits"].item()))
    return Recording(path.stem, fits, stored["y"], predictions)


def recording_paths(folder: Path | None) -> list[Path]:
    """The listed tables' recordings in a folder; without one, record those that are missing."""
    names = sorted(TABLES.index)
    if folder is None:
        return record_missing(names)
    # Only listed tables, so that one held out for testing is never learnt from by accident.
    paths = [path for name in names if (path := folder / f"{name}.npz").exists()]
    if not paths:
        raise FileNotFoundError(f"{folder} holds no recording of a table in tables.csv")
    return paths
