"""Training examples for the prior: part of a curve as a user might measure it, and the rest."""

from collections import Counter
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from recorded import FAMILY, Curve

from sklearn_lcx._forecast.least_squares import fit_both_ways
from sklearn_lcx._forecast.metric import resolve_metric
from sklearn_lcx._forecast.observed import ObservedCurve
from sklearn_lcx._forecast.prior import describe

N_TARGETS = 8
SHARE = {"accuracy": 0.66, "roc_auc": 0.13, "neg_log_loss": 0.13, "exact": 0.08}


def exact_law(rng: np.random.Generator) -> Curve:
    """A curve that obeys the paper's law, seen through finite test sets."""
    sizes = np.round(2 ** np.arange(5, 18, 0.5)).astype(int)
    asymptote, n_test = rng.uniform(0, 0.35), int(2 ** rng.uniform(9, 15))
    decay = (sizes[:, None] / 2 ** rng.uniform(5, 10)) ** -rng.uniform(0.3, 1.1)
    excess = rng.uniform(0.01, 0.3)
    usable = asymptote + excess * decay[:, 0] < 0.8
    sizes, decay = sizes[usable], decay[usable] * np.ones(25)
    train = np.maximum(asymptote - excess * rng.choice([1, rng.uniform(0.2, 1)]) * decay, 0)
    n_train = np.minimum(sizes, 2000)[:, None]
    valid, test = rng.binomial(n_test, [asymptote + excess * decay] * 2) / n_test
    train = rng.binomial(n_train, train) / n_train
    return Curve(-1, "exact", "accuracy", n_test, sizes, train, valid, test, 0 * train)


def as_unknown_loss(curve: Curve, rng: np.random.Generator) -> Curve:
    """Hide the metric, and bend its scale as squaring or a square root bends a residual."""
    power = rng.choice([0.5, 1, 1, 1.5, 2])
    bent = {name: getattr(curve, name) ** power for name in ("train", "valid", "test")}
    return replace(curve, scoring="neg_loss", **bent)


def observe(curve: Curve, top: int, rng: np.random.Generator) -> ObservedCurve | None:
    """Some sizes up to ``curve.sizes[top]`` and some repeats, in one of the usual designs."""
    n_sizes = rng.choice([1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 5, 5, 6, 8])
    octaves = np.log2(curve.sizes[: top + 1] / curve.sizes[top])
    steps = np.full(n_sizes - 1, rng.choice([0.5, 1, 1, 1, 1, 1, 2]))
    if rng.random() < 0.2:
        steps = rng.choice([1, 2, 3], n_sizes - 1, p=[0.55, 0.35, 0.1])
    rows = np.unique(abs(octaves + np.append(0, steps.cumsum())[:, None]).argmin(axis=1))

    n_repeats, n_test = rng.choice([1, 1, 1, 2, 3, 5, 5, 5, 5, 5, 5, 10]), curve.n_test
    if n_repeats <= 5 and rng.random() < 0.15:  # one shared test set
        repeats, held_out = 5 * rng.integers(5) + rng.permutation(5)[:n_repeats], curve.test
    else:
        repeats = (5 * np.arange(n_repeats) + rng.integers(5, size=n_repeats)) % 25
        repeats = np.unique((repeats + 5 * rng.integers(5)) % 25)
        held_out = curve.valid if rng.random() < 0.6 else curve.test
        n_test *= rng.choice([1, 1, n_repeats])
    train, test = (errors[np.ix_(rows, repeats)] for errors in (curve.train, held_out))
    if rng.random() < 0.15:  # uneven repeats
        missing = np.arange(len(repeats)) > rng.integers(len(repeats), size=(len(rows), 1))
        train[missing] = test[missing] = np.nan
    if rng.random() < 0.05:
        train[:] = np.nan
    if not np.isfinite(test).any(axis=1).all():
        return None
    n_test = np.inf if rng.random() < 0.08 else n_test
    return ObservedCurve(
        curve.sizes[rows], train, test, n_test, resolve_metric(curve.scoring, None)
    )


def example(curve: Curve, rng: np.random.Generator) -> dict[str, np.ndarray] | None:
    if curve.scoring == "accuracy" and rng.random() < (0.6 if curve.learner == "exact" else 0.15):
        curve = as_unknown_loss(curve, rng)
    chance = np.where(curve.sizes >= 256, 1, 0.3)[:-1] * (curve.sizes[:-1] >= 30)
    if not chance.any():
        return None
    top = rng.choice(len(chance), p=chance / chance.sum())
    if (seen := observe(curve, top, rng)) is None:
        return None
    # Two targets among the sizes shown, so that the law also passes through its measurements.
    shown = np.searchsorted(curve.sizes, [rng.choice(seen.sizes[-3:]), seen.sizes[-1]])
    ahead = rng.integers(top + 1, len(curve.sizes), N_TARGETS - 4)
    targets = np.concatenate([shown, ahead, [-1, -1]])
    octaves = np.log2(curve.sizes[targets] / seen.sizes[-1])
    weight = np.array([0.3, 1, *np.ones(N_TARGETS - 2)])
    # No curve reaches infinity. Its far end stands in, lightly, to keep asymptotes sober.
    weight[-1], octaves[-1] = 0.3 * (octaves[-1] >= 5), 30
    weight *= np.minimum(np.isfinite(curve.valid[targets]).sum(axis=1) / 10, 1)
    # Misses count in points; those of curves near zero, or with no units, relatively too.
    weight *= (seen.scale / 0.2) ** 0.7 if seen.metric.is_bounded else 0.5
    return {
        "features": describe(seen, fit_both_ways(seen)),
        "octaves": octaves,
        "truth": np.minimum((curve.mean_error[targets] + seen.resolution) / seen.scale, 10),
        "weight": weight,
        "test_set": np.array([seen.test_set_noise / seen.scale]),
        "fold": curve.fold if curve.dataset in FAMILY else -1,
    }


def examples_of(curves: list[Curve | None], counts: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    drawn = (
        example(curve or exact_law(rng), rng)
        for curve, count in zip(curves, counts, strict=True)
        for _ in range(count)
    )
    found = [one for one in drawn if one]
    return {name: np.array([one[name] for one in found], np.float32) for name in found[0]}


def draw_examples(curves: list[Curve], n_examples: int) -> dict[str, np.ndarray]:
    """Long curves are drawn more often, and the members of large families less."""
    members = Counter(FAMILY.values())
    scoring = np.array([curve.scoring for curve in curves])
    chance = np.array([len(c.sizes) ** 2 / members[FAMILY[c.dataset]] ** 0.5 for c in curves])
    for name in set(scoring):
        chance[scoring == name] *= SHARE[name] / chance[scoring == name].sum()
    counts = np.round(n_examples * chance).astype(int)
    jobs = [(curves[part::8], counts[part::8]) for part in range(8)]
    jobs.append(([None], [int(n_examples * SHARE["exact"])]))
    parts = Parallel(-1)(delayed(examples_of)(*job, seed) for seed, job in enumerate(jobs))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
