"""Training sizes."""

import numpy as np
from numpy.typing import ArrayLike


def doubling_sizes(top: int, smallest: int, n_doublings: int) -> np.ndarray:
    """Sizes that double up to ``top``, or take shorter steps to stay above ``smallest``."""
    bottom = max(top / 2**n_doublings, min(smallest, top / 2), 1)
    return np.unique(np.geomspace(bottom, top, n_doublings + 1).round().astype(int))


def sizes_in_rows(train_sizes: ArrayLike, whole: int, longest: int) -> np.ndarray:
    """The user's sizes, or fractions of ``whole``, as distinct numbers of rows."""
    sizes = np.atleast_1d(train_sizes)
    if sizes.ndim > 1 or sizes.dtype.kind not in "iuf" or not (sizes > 0).all():
        raise ValueError(f"train_sizes must be a list of positive numbers, got {train_sizes!r}.")
    if sizes.dtype.kind == "f" and (sizes <= 1).all():
        sizes = np.maximum(sizes * whole, 1)
    elif (sizes < 1).any():
        raise ValueError("train_sizes mixes fractions with numbers of rows.")
    if (sizes > longest).any():
        raise ValueError(
            f"train_sizes asks for {sizes.max():,.0f} rows, but the longest training split "
            f"has {longest:,}."
        )
    sizes = np.unique((sizes + 1e-6).astype(int))
    if len(sizes) < 3:
        raise ValueError(f"train_sizes must hold 3 or more distinct sizes, got {sizes}.")
    return sizes
