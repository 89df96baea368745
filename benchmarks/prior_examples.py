"""Training examples for the prior: part of a curve as a user might measure it, and the rest."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed
from prior_curves import DatabaseCurve, TableCurve

from sklearn_lcx._forecast.least_squares import fit_both_ways
from sklearn_lcx._forecast.metric import resolve_metric
from sklearn_lcx._forecast.observed import ObservedCurve
from sklearn_lcx._forecast.prior import describe
from sklearn_lcx._forecast.spread import as_scale

N_AHEAD, INFINITY = 4, 30  # targets beyond the sizes shown, and doublings to the asymptote
Source = DatabaseCurve | TableCurve


def shown_sizes(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The places of some sizes up to the last, in one of the usual designs."""
    n_sizes = rng.choice([1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 5, 5, 5, 5, 5, 6, 8])
    steps = np.full(n_sizes - 1, rng.choice([0.5, 1, 1, 1, 1, 1, 1, 1, 1, 2]))
    if rng.random() < (0.6 if n_sizes == 2 else 0.1):  # as in a race
        steps = rng.choice([1, 2, 3], n_sizes - 1, p=[0.2, 0.3, 0.5])
    octaves = np.log2(sizes / sizes[-1])
    return np.unique(abs(octaves + np.append(0, steps.cumsum())[:, None]).argmin(axis=1))


def observe(curve: Source, top: int, rng: np.random.Generator) -> tuple | None:
    """Some sizes up to ``curve.sizes[top]`` and some repeats, and the luck of their test rows."""
    rows = shown_sizes(curve.sizes[: top + 1], rng)
    n_repeats = rng.choice([1, 1, 1, 5] if len(rows) < 3 else [1, 2, 3, 5, 5, 5, 5, 5, 5, 10])
    tested = curve.draw(n_repeats, top, rng)
    train, test = tested.train[rows], tested.test[rows]
    if rng.random() < 0.1:  # uneven repeats
        missing = np.arange(test.shape[1]) > rng.integers(test.shape[1], size=(len(rows), 1))
        train[missing] = test[missing] = np.nan
    if rng.random() < 0.07:
        train[:] = np.nan
    if not np.isfinite(test).any(axis=1).all():
        return None
    n_test = np.inf if rng.random() < 0.08 else tested.n_test
    metric = resolve_metric(curve.scoring, None)
    test = test.clip(0, metric.worst_error)
    seen = ObservedCurve(curve.sizes[rows], train, test, n_test, metric).settled
    return seen, seen.test_set_noise if np.isnan(tested.luck) else tested.luck


def example(curve: Source, rng: np.random.Generator) -> dict[str, np.ndarray] | None:
    chance = np.where(curve.sizes >= 256, 1, 0.3)[:-1] * (curve.sizes[:-1] >= 30)
    if not chance.any():
        return None
    top = rng.choice(len(chance), p=chance / chance.sum())
    if (observed := observe(curve, top, rng)) is None:
        return None
    seen, luck = observed
    # Two targets among the sizes shown, so that the law also passes through its measurements.
    shown = np.searchsorted(
        curve.sizes, [rng.choice(seen.sizes[seen.octaves > -4.6]), seen.sizes[-1]]
    )
    targets = np.concatenate([shown, rng.integers(top + 1, len(curve.sizes), N_AHEAD), [-1, -1]])
    octaves = np.log2(curve.sizes[targets] / seen.sizes[-1])
    weight = np.array([0.12, 0.6, *np.ones(N_AHEAD + 2)]) * curve.reliability[targets]
    # No curve reaches infinity. The end of a long one stands in for the worst that it can be.
    weight[-1], octaves[-1] = weight[-1] * (octaves[-1] >= 5), INFINITY
    if seen.metric.is_bounded:
        weight *= min(seen.scale / curve.small_error, 1) ** 0.6
    return {
        "features": describe(seen, fit_both_ways(seen)),
        "octaves": octaves,
        "truth": np.minimum((curve.mean_error[targets] + seen.resolution) / seen.scale, 10),
        "weight": weight,
        "test_set": np.array([as_scale(luck / seen.scale)]),
        "fold": curve.fold,
    }


def examples_of(curves: Sequence[Source], counts: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    drawn = (example(curve, rng) for curve in np.repeat(np.array(curves, object), counts))
    found = [one for one in drawn if one]
    return {name: np.array([one[name] for one in found], np.float32) for name in found[0]}


def draw_examples(sources: Sequence[tuple[Sequence[Source], int]]) -> dict[str, np.ndarray]:
    """So many examples from each list of curves."""
    jobs = []
    for curves, n_examples in sources:
        weights = np.array([curve.weight for curve in curves])
        counts = np.round(n_examples * weights / weights.sum()).astype(int)
        jobs += [(curves[part::2], counts[part::2]) for part in range(2)]
    parts = Parallel(-1)(delayed(examples_of)(*job, seed) for seed, job in enumerate(jobs))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
