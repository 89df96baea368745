"""Learn the forecaster's prior from the recorded curves."""

from pathlib import Path
from typing import Any

import numpy as np
import record_rare
import record_variants
from networks import Design, build, pinball
from prior_curves import DatabaseCurve, exact_law, least_squares, rare_curves, table_curves
from prior_examples import INFINITY, draw_examples
from recorded import CREDIT, lcdb_parser, load_curves
from recordings import load_recording, recording_paths

from sklearn_lcx._forecast.network import run_networks
from sklearn_lcx._forecast.prior import decode
from sklearn_lcx._forecast.spread import deviate

QUANTILES = {0.05: 1.0, 0.25: 0.3, 0.5: 2.5, 0.75: 0.3, 0.95: 1.0}  # and their weights
STRETCH = 1.012  # of the levels around the median: new data sets surprise more than these


def loss(batch: dict[str, Any], weights: dict[str, Any]) -> Any:
    """The pinball loss of the forecast's quantiles, relative to the errors at both ends."""
    import torch

    levels, importance = torch.tensor(list(QUANTILES.items())).T[:, :, None, None, None]
    t = torch.tensor(deviate(levels.numpy()), dtype=torch.float32)
    outputs = run_networks(batch["features"], weights, torch)
    law, spread = decode(outputs.movedim(-1, 0)[..., None], batch["test_set"], torch)
    octaves = batch["octaves"]
    median = law.at(octaves)
    miss = batch["truth"] - median * spread.ratio(octaves, t, torch)
    is_known = (octaves < INFINITY) | (levels > 0.9)
    weight = importance * is_known * batch["weight"] * 2 / (1 + median.detach().abs())
    return (pinball(miss, 0.5 + STRETCH * (levels - 0.5)) * weight).mean()


def main() -> None:
    parser = lcdb_parser(__doc__)
    parser.add_argument("--recordings", type=Path, help="folder from record.py; default: record")
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    options, rng = parser.parse_args(), np.random.default_rng(0)

    def database(metric: str) -> list[DatabaseCurve]:
        return [DatabaseCurve(**vars(curve)) for curve in load_curves(options.lcdb, metric)]

    def tables(paths: list[Path]) -> list:
        return [curve for path in paths for curve in table_curves(load_recording(path))]

    rare = record_rare.record_missing(options.tables)
    sources = [
        (tables(recording_paths(options.recordings)), 140_000),
        (tables(record_variants.record_missing(options.tables)), 60_000),
        ([curve for path in rare for curve in rare_curves(path)], 30_000),
        (database("accuracy"), 150_000),
        (database("auc"), 20_000),
        (database("logloss"), 20_000),
        ([exact_law(rng) for _ in range(3000)], 12_000),
        ([least_squares(rng) for _ in range(1000)], 4000),
    ]
    # A few curves that blow up have gradients hundreds of times the usual size.
    design = Design(loss, n_networks=6, hidden=(64, 64, 48), n_steps=8000, max_gradient=0.012)
    credit = f"Learnt from the tables that benchmarks/tables.csv credits, and from {CREDIT}"
    build("prior", draw_examples(sources), design, credit)


if __name__ == "__main__":
    main()
