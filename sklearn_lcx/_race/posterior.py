"""How each candidate will compare with the leader at any size, learnt from recorded races.

``benchmarks/build_comparison.py`` rebuilds the weights. ``xp`` is NumPy, except while they are
learnt, when it is PyTorch.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._forecast.network import load_weights, run_networks
from .._forecast.spread import DEGREES_OF_FREEDOM
from .features import Pairs

OCTAVES = np.array([0.0, 1, 2, 4, 6, 10])  # doublings ahead, between which the model is linear
N_OUTPUTS = 3 * len(OCTAVES) + 1
# What stands in for unlimited rows: so many times the rows at hand, and no fewer than so many.
FAR_MULTIPLE, FAR_ROWS = 1.5, 12_000
CORRELATION = 0.7  # between two challengers' surprises, which share the leader's
_N_DRAWS = 2000


def decode(outputs: Any, log_ratio: Any, noise: Any, xp: Any = np) -> tuple[Any, Any, Any, Any]:
    """The centre, the two scales, and the log odds of an exact law.

    There are outputs for both sides of each pair, so that swapping it mirrors its forecast.
    """
    scale, trust, drift = (outputs[..., k:-1:3] for k in range(3))
    below, above = xp.hypot(noise[..., None] / 2, xp.exp(scale - 3))
    kept = 0.75 * (1 + xp.tanh(trust.mean(0)))
    centre = kept * log_ratio[..., None] + (below + above) / 2 * (drift[0] - drift[1])
    return centre, below, above, outputs[..., -1].sum(0)


def interpolation(octaves: np.ndarray, knots: np.ndarray = OCTAVES) -> np.ndarray:
    """The weight of each knot at so many doublings ahead."""
    place = np.interp(octaves, knots, np.arange(len(knots)))
    return np.maximum(1 - np.abs(place[..., None] - np.arange(len(knots))), 0)


@dataclass(frozen=True)
class Posterior:
    """The log of each candidate's error over the leader's: a two-piece Student's t.

    ``table`` holds its centre and its scales below and above, at ``octaves`` beyond ``sizes``.
    ``is_exact`` tells that both curves seem to obey the power law exactly.
    """

    n_rows: int
    sizes: np.ndarray
    octaves: np.ndarray
    table: np.ndarray  # (3, n_candidates, n_octaves)
    is_exact: np.ndarray

    @classmethod
    def infer(cls, pairs: Pairs, sizes: np.ndarray, n_rows: int, leader: int) -> "Posterior":
        """Ask the model about every candidate's pair with the leader."""
        weights = load_weights(__package__, "comparison.npz")
        outputs = run_networks(pairs.features[:, None], weights).mean(axis=1)
        *parts, exactness = decode(outputs, pairs.log_ratio, pairs.noise)
        table = np.array(parts)
        table[:, leader] = 0
        return cls(n_rows, sizes[pairs.rung], OCTAVES, table, exactness > 0)

    def at(self, size: Any) -> np.ndarray:
        """The centre and the two scales at a size, or at one for each candidate.

        Only an exact law can be followed to its asymptote. For other curves the errors at a
        finite size stand in for it: the lowest far forecast is usually the boldest mistake.
        """
        stand_in = max(FAR_MULTIPLE * self.n_rows, FAR_ROWS)
        size = np.where(np.isinf(size) & ~self.is_exact, stand_in, size)
        return (self.table * interpolation(np.log2(size / self.sizes), self.octaves)).sum(axis=-1)

    def best(self, size: float, penalty: np.ndarray) -> int:
        """The candidate that is expected to do best at a size."""
        return int((self.at(size)[0] + penalty).argmin())

    def sample(self, size: float) -> np.ndarray:
        """Draws of shape (n_candidates, n_draws) at a size; the same ones every time."""
        centre, below, above = self.at(size)[..., None].astype(np.float32)
        rng = np.random.default_rng(0)
        width = (rng.chisquare(DEGREES_OF_FREEDOM, _N_DRAWS) / DEGREES_OF_FREEDOM) ** -0.5
        draws = rng.standard_normal((len(centre) + 1, _N_DRAWS), np.float32)
        t = CORRELATION**0.5 * draws[0] + (1 - CORRELATION) ** 0.5 * draws[1:]
        return centre + t * np.where(t < 0, below, above) * width.astype(np.float32)
