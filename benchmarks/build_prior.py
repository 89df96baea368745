"""Learn the forecaster's prior from the recorded curves.

Writes sklearn_lcx/_forecast/prior.npz and, for the other benchmarks, one prior per fold that
has not seen that fold's data-set families.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from prior_examples import draw_examples
from recorded import N_FOLDS, OUTPUT, SCORING, lcdb_parser, load_curves

from sklearn_lcx._forecast import prior
from sklearn_lcx._forecast.spread import deviate

N_EXAMPLES, N_NETWORKS, HIDDEN = 400_000, 3, (64, 64, 48)
N_STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 6000, 256, 6e-3, 0.1
QUANTILES = {0.05: 1.0, 0.25: 0.3, 0.5: 1.5, 0.75: 0.3, 0.95: 1.0}  # and their weights
CREDIT = (
    "Learnt from the Learning Curve Database 1.0 (Mohr, Viering, Loog and van Rijn, 2022). "
    "MIT licence, copyright (c) 2021 Felix Mohr."
)


def train(examples: dict[str, np.ndarray], held_out_fold: int | None) -> dict[str, np.ndarray]:
    """Minimise the pinball loss of the forecast's quantiles, for every network at once."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    kept = examples["fold"] != held_out_fold
    data = {name: torch.tensor(values[kept]) for name, values in examples.items()}
    weights = {}
    widths = (data["features"].shape[1], *HIDDEN, prior.N_OUTPUTS)
    for layer, (n_in, n_out) in enumerate(pairwise(widths)):
        gain = 0.1 if n_out == prior.N_OUTPUTS else 1
        weights[f"weight{layer}"] = gain * torch.randn(N_NETWORKS, n_in, n_out) / n_in**0.5
        weights[f"bias{layer}"] = torch.zeros(N_NETWORKS, 1, n_out)
    parameters = [values.requires_grad_() for values in weights.values()]
    optimiser = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, N_STEPS, pct_start=0.1)
    levels, importance = torch.tensor(list(QUANTILES.items())).T[:, :, None, None, None]
    t = torch.tensor(deviate(levels.numpy()), dtype=torch.float32)

    for _ in range(N_STEPS):
        rows = torch.randint(len(data["truth"]), (N_NETWORKS, BATCH))
        batch = {name: values[rows] for name, values in data.items()}
        outputs = prior.run_networks(batch["features"], weights, torch)
        law, spread = prior.decode(outputs.movedim(-1, 0)[..., None], batch["test_set"], torch)
        octaves = batch["octaves"]
        miss = batch["truth"] - law.at(octaves) * spread.ratio(octaves, t, torch)
        pinball = torch.maximum(levels * miss, (levels - 1) * miss)
        optimiser.zero_grad()
        (pinball * importance * batch["weight"]).mean().backward()
        optimiser.step()
        schedule.step()
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


def fold_path(fold: int) -> Path:
    return OUTPUT / f"prior_without_fold_{fold}.npz"


@contextmanager
def prior_without(fold: int) -> Iterator[None]:
    """Make the package forecast with a prior that has not seen this fold."""
    if not fold_path(fold).exists():
        raise SystemExit("The cross-validated priors are missing: run build_prior.py first.")
    weights = {name: values.astype(float) for name, values in np.load(fold_path(fold)).items()}
    with patch.object(prior, "load_weights", lambda: weights):
        yield


def main() -> None:
    folder = lcdb_parser(__doc__).parse_args().lcdb
    curves = [curve for metric in SCORING for curve in load_curves(folder, metric)]
    examples = draw_examples(curves, N_EXAMPLES)
    folds = [None, *range(N_FOLDS)]
    shipped, *others = Parallel(-1)(delayed(train)(examples, fold) for fold in folds)
    np.savez(Path(prior.__file__).with_name("prior.npz"), credit=CREDIT, **shipped)
    OUTPUT.mkdir(exist_ok=True)
    for fold, weights in enumerate(others):
        np.savez(fold_path(fold), **weights)


if __name__ == "__main__":
    main()
