"""What real learning curves do next: a small network, learnt from recorded curves.

The weights come from the Learning Curve Database 1.0 (Mohr, Viering, Loog and van Rijn, 2022;
MIT licence) and from public tables. ``benchmarks/build_prior.py`` rebuilds them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .least_squares import Coefficients, LeastSquaresFit
from .network import load_weights, run_networks
from .observed import ObservedCurve
from .spread import Spread, as_scale

N_OUTPUTS = 8
_OCTAVES = -np.arange(6.0)
_HORIZONS = np.array([0.0, 2.0, 6.0])


def describe(curve: ObservedCurve, fits: Sequence[LeastSquaresFit]) -> np.ndarray:
    """The network's input: the shape of both curves, free of the error's units.

    The error's level and the training size are left out on purpose: with them the network
    learns to recognise data sets, and does worse on new ones.
    """
    scale, metric = curve.scale, curve.metric

    def by_octave(values: np.ndarray) -> np.ndarray:
        return np.interp(_OCTAVES, curve.octaves, values)

    def log_ratio(errors: np.ndarray) -> np.ndarray:
        return np.log((np.maximum(errors, 0) + curve.resolution) / scale)

    test = by_octave(log_ratio(curve.test))
    train = by_octave(curve.train / scale) if curve.has_train else np.zeros(len(_OCTAVES))
    gap = by_octave(curve.test / scale) - train if curve.has_train else train
    relative_std = curve.test_std / (curve.test + curve.resolution)
    shape = [
        test[1:],
        np.diff(test)[1:],
        gap,
        np.diff(train),
        np.diff(np.log(gap.clip(0) + 0.01)) / 4,
        5 * train[:1],
        by_octave(relative_std)[:4],
        by_octave(log_ratio(np.fmin.reduce(curve.test_errors, axis=1)))[:3] - test[:3],
        *(log_ratio(fit.law.at(_HORIZONS)) for fit in fits),
        [5 * fit.residual / scale for fit in fits],
        [curve.test_set_noise / scale],
    ]
    design = [
        np.clip(_OCTAVES[1:] + 1 - curve.octaves[0], 0, 1),
        by_octave(curve.n_repeats**-0.5)[:3],
        np.log([fit.law.exponent for fit in fits]),
        [train[0].clip(0, 2), np.log(min(len(curve.sizes), 8)), curve.has_train],
        [np.isinf(curve.n_test)],
        [metric.kind == kind for kind in ("rate", "auc", "log_loss")],
        [metric.name == "accuracy", metric.is_linear, "root" in metric.name],
    ]
    # A training error that has only just left zero says much, and so does a steep fall.
    log_train = np.log(train.clip(0) + 0.003)
    steep = [np.diff(log_train)[:3].clip(-3, 3), [log_train[0].clip(None, 1) / 2 + 1]]
    steep.append(2.5 * test[1:4].clip(-0.5, 1))
    # Differences of 2% and of 200% both matter, hence a scale that is logarithmic in the tails.
    squashed = np.arcsinh(np.concatenate(shape).clip(-5, 5) / 0.05) / 2
    return np.concatenate([squashed, *design, *steep])


def decode(outputs: Any, test_set: Any, xp: Any = np) -> tuple[Coefficients, Spread]:
    """Turn the network's outputs into a law, in units of the curve's scale, and its spread."""

    def between(low: float, high: float, output: Any) -> Any:
        return low * (high / low) ** ((1 + xp.tanh(output / 2)) / 2)

    level = xp.exp(outputs[0] / 10)
    asymptote = level * (1 + xp.tanh(outputs[1] / 2))
    law = Coefficients(asymptote, level - asymptote, between(0.2, 2, outputs[2]))
    spread = Spread(
        near=between(0.001, 1, outputs[3]),
        below=between(0.005, 5, outputs[4]),
        above=between(0.005, 5, outputs[5]),
        rate=between(0.08, 0.6, outputs[6]),
        behind=between(0.002, 1, outputs[7]),
        test_set=test_set,
    )
    return law, spread


def predict_law(
    curve: ObservedCurve, fits: Sequence[LeastSquaresFit]
) -> tuple[Coefficients, Spread]:
    """The law that recorded curves of this shape went on to follow, and their spread."""
    outputs = run_networks(
        describe(curve, fits)[None], load_weights(__package__, "prior.npz")
    ).mean(axis=0)[0]
    law, spread = decode(outputs, as_scale(curve.test_set_noise / curve.scale))
    # The network forecasts the error plus the resolution, which is never zero.
    asymptote, level = np.clip(
        curve.scale * np.array([law.asymptote, law.asymptote + law.excess]) - curve.resolution,
        0,
        curve.metric.worst_error,
    )
    return Coefficients(asymptote, level - asymptote, law.exponent), spread
