"""The real tables that `tables.csv` lists and credits."""

from pathlib import Path

import numpy as np
import pandas as pd

TABLES = pd.read_csv(
    Path(__file__).with_name("tables.csv"), index_col="name", dtype=str, keep_default_na=False
)


def load_table(name: str, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """X as floats, and y as class codes from zero or as floats."""
    stored = np.load(folder / f"{name}.npz")
    kind = int if TABLES.task[name] == "classification" else float
    return stored["X"].astype(float), stored["y"].astype(kind)
