"""Small neural networks, as plain arrays of weights.

``xp`` is NumPy, except while they are trained, when it is PyTorch.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np


def run_networks(features: Any, weights: Mapping[str, Any], xp: Any = np) -> Any:
    """Outputs of shape (..., n_networks, n_examples, n_outputs) from a stack of perceptrons."""
    hidden = features
    for layer in range(len(weights) // 2):
        if layer:
            hidden = hidden * (1 + xp.tanh(hidden)) / 2
        hidden = hidden @ weights[f"weight{layer}"] + weights[f"bias{layer}"]
    return hidden


@cache
def load_weights(package: str, name: str) -> dict[str, np.ndarray]:
    """Weights that ship with the package."""
    with files(package).joinpath(name).open("rb") as file, np.load(file) as stored:
        return {key: stored[key].astype(float) for key in stored if key != "credit"}
