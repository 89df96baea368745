"""Learn the forecaster's prior from the recorded curves."""

from typing import Any

from networks import Design, build, pinball
from prior_examples import draw_examples
from recorded import CREDIT, SCORING, lcdb_parser, load_curves

from sklearn_lcx._forecast.network import run_networks
from sklearn_lcx._forecast.prior import decode
from sklearn_lcx._forecast.spread import deviate

N_EXAMPLES = 400_000
QUANTILES = {0.05: 1.0, 0.25: 0.3, 0.5: 1.5, 0.75: 0.3, 0.95: 1.0}  # and their weights


def loss(batch: dict[str, Any], weights: dict[str, Any]) -> Any:
    """The pinball loss of the forecast's quantiles."""
    import torch

    levels, importance = torch.tensor(list(QUANTILES.items())).T[:, :, None, None, None]
    t = torch.tensor(deviate(levels.numpy()), dtype=torch.float32)
    outputs = run_networks(batch["features"], weights, torch)
    law, spread = decode(outputs.movedim(-1, 0)[..., None], batch["test_set"], torch)
    octaves = batch["octaves"]
    miss = batch["truth"] - law.at(octaves) * spread.ratio(octaves, t, torch)
    return (pinball(miss, levels) * importance * batch["weight"]).mean()


def main() -> None:
    folder = lcdb_parser(__doc__).parse_args().lcdb
    curves = [curve for metric in SCORING for curve in load_curves(folder, metric)]
    design = Design(loss, n_networks=3, hidden=(64, 64, 48), n_steps=6000)
    build("prior", draw_examples(curves, N_EXAMPLES), design, f"Learnt from {CREDIT}")


if __name__ == "__main__":
    main()
