"""Train the package's small networks: once for users, and once without each fold of the data."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from recorded import N_FOLDS, OUTPUT

from sklearn_lcx._forecast import prior
from sklearn_lcx._race import posterior

LEARNT = {"prior": prior, "comparison": posterior}  # each file, and the module that reads it
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 256, 6e-3, 0.1


class Design(NamedTuple):
    """``loss(batch, weights)`` is minimised by ``n_networks`` perceptrons at once."""

    loss: Callable[[dict[str, Any], dict[str, Any]], Any]
    n_networks: int
    hidden: tuple[int, ...]
    n_steps: int
    max_gradient: float = np.inf


def pinball(miss: Any, levels: Any) -> Any:
    """The loss that a quantile minimises."""
    return miss * (levels - 1.0 * (miss < 0))


def _train(
    examples: dict[str, np.ndarray], design: Design, module: str, held_out_fold: int | None
) -> dict[str, np.ndarray]:
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    data = {name: torch.tensor(values) for name, values in examples.items()}
    kept = torch.tensor(np.flatnonzero(examples["fold"] != held_out_fold))
    widths = (data["features"].shape[-1], *design.hidden, LEARNT[module].N_OUTPUTS)
    weights = {}
    for layer, (n_in, n_out) in enumerate(pairwise(widths)):
        gain = 0.1 if layer == len(design.hidden) else 1
        weights[f"weight{layer}"] = gain * torch.randn(design.n_networks, n_in, n_out) / n_in**0.5
        weights[f"bias{layer}"] = torch.zeros(design.n_networks, 1, n_out)
    parameters = [values.requires_grad_() for values in weights.values()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, design.n_steps, pct_start=0.1
    )
    for _ in range(design.n_steps):
        rows = kept[torch.randint(len(kept), (design.n_networks, _BATCH))]
        optimiser.zero_grad()
        design.loss({name: values[rows] for name, values in data.items()}, weights).backward()
        torch.nn.utils.clip_grad_norm_(parameters, design.max_gradient)
        optimiser.step()
        schedule.step()
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


def _fold_path(name: str, fold: int) -> Path:
    return OUTPUT / f"{name}_without_fold_{fold}.npz"


def build(name: str, examples: dict[str, np.ndarray], design: Design, credit: str) -> None:
    """Write the package's file and, for the other benchmarks, one that has not seen each fold."""
    folds = [None, *range(N_FOLDS)]
    shipped, *others = Parallel(-1)(delayed(_train)(examples, design, name, k) for k in folds)
    np.savez(Path(str(LEARNT[name].__file__)).with_name(f"{name}.npz"), credit=credit, **shipped)
    OUTPUT.mkdir(exist_ok=True)
    for fold, weights in enumerate(others):
        np.savez(_fold_path(name, fold), **weights)


@cache
def _fold_weights(name: str, fold: int) -> dict[str, np.ndarray]:
    if not (path := _fold_path(name, fold)).exists():
        raise SystemExit(f"The cross-validated weights are missing: run build_{name}.py first.")
    return {key: values.astype(float) for key, values in np.load(path).items()}


@contextmanager
def without_fold(fold: int, *names: str) -> Iterator[None]:
    """Make the package use weights that have not seen this fold."""
    with ExitStack() as stack:
        for name in names:
            module: ModuleType = LEARNT[name]
            weights = _fold_weights(name, fold)
            stack.enter_context(patch.object(module, "load_weights", lambda *_, w=weights: w))
        yield
