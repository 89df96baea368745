"""Give a seed to everything random in an estimator that has none."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.preprocessing import TargetEncoder

MAX_SEED = 2**31 - 1


def seeded_clone(estimator: Any, seed: int, y: Any) -> Any:
    """A clone in which every ``random_state`` is set, however deep. ``y`` is a sample of targets.

    A part's seed follows from its class and from how many of that class come before it. So a
    step of a pipeline gets the same seed whatever follows, and twins in an ensemble differ.
    """
    estimator, n_seen = clone(estimator), Counter[str]()
    for part in _unseeded(estimator, y):
        name = type(part).__name__
        n_seen[name] += 1
        own = (seed + zlib.crc32(f"{name} {n_seen[name]}".encode())) % MAX_SEED
        if hasattr(part, "set_params"):
            part.set_params(random_state=own)
        else:
            part.random_state = own
    return estimator


def _unseeded(value: Any, y: Any) -> Iterator[Any]:
    """The estimators and the splitters that lack a seed, in order."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for one in value:
            yield from _unseeded(one, y)
    elif isinstance(value, type | FrozenEstimator):  # these are the user's own, not clones
        return
    elif hasattr(value, "get_params"):
        if isinstance(value, TargetEncoder):
            _expose_folds(value, y)
        params = value.get_params(deep=False)
        if params.get("random_state", 0) is None:
            yield value
        yield from _unseeded(params, y)
    elif hasattr(value, "split") and getattr(value, "random_state", 0) is None:
        yield value


def _expose_folds(encoder: TargetEncoder, y: Any) -> None:
    """From scikit-learn 1.9 on, only a splitter can seed the folds that this encoder shuffles."""
    params = encoder.get_params()
    takes_seed = params.get("random_state", "deprecated") != "deprecated"
    if isinstance(encoder.cv, Integral) and params.get("shuffle", True) and not takes_seed:
        folds = check_cv(encoder.cv, y, classifier=encoder.target_type != "continuous")
        encoder.set_params(cv=type(folds)(encoder.cv, shuffle=True))
